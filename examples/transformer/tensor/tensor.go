// Package tensor has the kernels of a decoder, written once over an [Executor].
// It knows nothing of Spindle, and has no thresholds.
package tensor

import (
	"math"

	"github.com/spindle/spindle/reduce"
)

// Executor runs body on pieces that together cover [0, n), and waits for them.
type Executor interface {
	For(n int, body func(lo, hi int))
}

// ForFunc makes a function an Executor.
type ForFunc func(n int, body func(lo, hi int))

// For calls f.
func (f ForFunc) For(n int, body func(lo, hi int)) { f(n, body) }

// Matrix is stored by rows.
type Matrix struct {
	Rows, Cols int
	Data       []float32
}

// New returns a matrix of zeros.
func New(rows, cols int) Matrix { return Matrix{rows, cols, make([]float32, rows*cols)} }

// Row returns a row.
func (m *Matrix) Row(i int) []float32 { return m.Data[i*m.Cols:][:m.Cols] }

// Top returns the first n rows.
func (m *Matrix) Top(n int) *Matrix { return &Matrix{n, m.Cols, m.Data[:n*m.Cols]} }

func dot(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += a[0] * b[0]
		s1 += a[1] * b[1]
		s2 += a[2] * b[2]
		s3 += a[3] * b[3]
	}
	for i, x := range a {
		s0 += x * b[i]
	}
	return (s0 + s1) + (s2 + s3)
}

// MatVec sets out to w·x.
func MatVec(e Executor, out []float32, w *Matrix, x []float32) {
	MatMul(e, &Matrix{1, len(out), out}, w, &Matrix{1, len(x), x})
}

// MatMul sets each row of out to w times that row of x.
func MatMul(e Executor, out, w, x *Matrix) {
	e.For(w.Rows, func(lo, hi int) {
		for j := lo; j < hi; j++ {
			for i := range x.Rows {
				out.Row(i)[j] = dot(w.Row(j), x.Row(i))
			}
		}
	})
}

// SwiGLU sets each row of out to silu(gate·x) ⊙ (up·x), for that row of x.
func SwiGLU(e Executor, out, gate, up, x *Matrix) {
	e.For(gate.Rows, func(lo, hi int) {
		for j := lo; j < hi; j++ {
			for i := range x.Rows {
				g := dot(gate.Row(j), x.Row(i))
				out.Row(i)[j] = g / (1 + exp(-g)) * dot(up.Row(j), x.Row(i))
			}
		}
	})
}

func exp(x float32) float32 { return float32(math.Exp(float64(x))) }

// Add adds x to sum.
func Add(e Executor, sum, x *Matrix) {
	e.For(len(x.Data), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			sum.Data[i] += x.Data[i]
		}
	})
}

// RMSNorm sets each row of out to that of x, scaled to a mean square of 1, times gain.
func RMSNorm(e Executor, out, x *Matrix, gain []float32) {
	e.For(x.Rows, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			row, normed := x.Row(i), out.Row(i)
			scale := 1 / float32(math.Sqrt(float64(dot(row, row))/float64(len(row))+1e-5))
			for j, v := range row {
				normed[j] = v * scale * gain[j]
			}
		}
	})
}

// Softmax turns scores into probabilities.
func Softmax(scores []float32) {
	top, sum := reduce.MaxSlice(scores), float32(0)
	for i, s := range scores {
		scores[i] = exp(s - top)
		sum += scores[i]
	}
	for i := range scores {
		scores[i] /= sum
	}
}
