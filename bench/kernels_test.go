package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
)

// A kernel is built for about so many bytes of data. It returns its loop and its output.
type kernel func(bytes int) (n int, body func(lo, hi int), out []float32)

var kernels = []struct {
	name  string
	build kernel
}{
	{"axpy", axpy}, {"stencil2d", stencil2D}, {"stencil3d", stencil3D}, {"transpose", transpose},
	{"softmax", softmax}, {"mandelbrot", mandelbrot}, {"spmv", spmv}, {"histogram", histogram},
}

func BenchmarkKernel(b *testing.B) {
	for _, k := range kernels {
		for _, kiB := range []int{24, 512, 8 << 10, 96 << 10} {
			var n int
			var body func(lo, hi int)
			compare(b, fmt.Sprintf("name=%s/KiB=%d", k.name, kiB), mainImpls, func(b *testing.B, loop forFunc) {
				if body == nil {
					n, body, _ = k.build(kiB << 10)
				}
				steadily(b, func() { loop(n, body) })
			})
		}
	}
}

func TestEveryImplMatchesSerial(t *testing.T) {
	for _, im := range allImpls {
		t.Run(im.name, func(t *testing.T) {
			loop := im.start(t)
			for _, k := range kernels {
				n, body, want := k.build(64 << 10)
				body(0, n)
				n, body, got := k.build(64 << 10)
				loop(n, body)
				if !slices.Equal(got, want) || slices.Max(want) == 0 {
					t.Errorf("%s differs from the serial result, or is empty", k.name)
				}
			}
		})
	}
}

func axpy(bytes int) (int, func(lo, hi int), []float32) {
	x, y := random[float32](bytes/8), random[float32](bytes/8)
	return len(x), func(lo, hi int) {
		y := y[lo:hi]
		for i, e := range x[lo:hi] {
			y[i] += 0.5 * e
		}
	}, y
}

func square(bytes int) (side int, in, out []float32) {
	side = int(math.Sqrt(float64(bytes / 8)))
	return side, random[float32](side * side), make([]float32, side*side)
}

func stencil2D(bytes int) (int, func(lo, hi int), []float32) {
	side, in, out := square(bytes)
	return side - 2, func(lo, hi int) {
		for row := lo + 1; row <= hi; row++ {
			for i := row*side + 1; i < (row+1)*side-1; i++ {
				out[i] = 0.2 * (in[i] + in[i-1] + in[i+1] + in[i-side] + in[i+side])
			}
		}
	}, out
}

func stencil3D(bytes int) (int, func(lo, hi int), []float32) {
	side := int(math.Cbrt(float64(bytes / 8)))
	plane, inner := side*side, side-2
	in, out := random[float32](side*plane), make([]float32, side*plane)
	return inner * inner, func(lo, hi int) {
		for row := lo; row < hi; row++ {
			first := (row/inner+1)*plane + (row%inner+1)*side + 1
			for i := first; i < first+inner; i++ {
				out[i] = (in[i] + in[i-1] + in[i+1] + in[i-side] + in[i+side] + in[i-plane] + in[i+plane]) * (1.0 / 7)
			}
		}
	}, out
}

func transpose(bytes int) (int, func(lo, hi int), []float32) {
	side, in, out := square(bytes)
	return side, func(lo, hi int) {
		for row := lo; row < hi; row++ {
			for col := range side {
				out[row*side+col] = in[col*side+row]
			}
		}
	}, out
}

func softmax(bytes int) (int, func(lo, hi int), []float32) {
	side, in, out := square(bytes)
	return side, func(lo, hi int) {
		for row := lo; row < hi; row++ {
			x, y := in[row*side:][:side], out[row*side:][:side]
			top, sum := slices.Max(x), float32(0)
			for i, e := range x {
				y[i] = float32(math.Exp(float64(e - top)))
				sum += y[i]
			}
			for i := range y {
				y[i] /= sum
			}
		}
	}, out
}

// mandelbrot draws the upper half of the set, so that rows grow costlier downwards.
func mandelbrot(bytes int) (int, func(lo, hi int), []float32) {
	side := int(math.Sqrt(float64(bytes / 4)))
	out := make([]float32, side*side)
	return side, func(lo, hi int) {
		for row := lo; row < hi; row++ {
			for col := range side {
				c := complex(3*float64(col)/float64(side)-2, 1.5-1.5*float64(row)/float64(side))
				z, rounds := c, 0
				for ; rounds < 16 && real(z)*real(z)+imag(z)*imag(z) < 4; rounds++ {
					z = z*z + c
				}
				out[row*side+col] = float32(rounds)
			}
		}
	}, out
}

// spmv multiplies by a banded matrix whose rows lengthen from 1 to 16 entries.
func spmv(bytes int) (int, func(lo, hi int), []float32) {
	rows, rng := bytes/80, rand.New(rand.NewPCG(2, 3))
	starts, columns := make([]int32, rows+1), []int32(nil)
	for row := range rows {
		for range 1 + 16*row/rows {
			columns = append(columns, int32((row+rng.IntN(200))%rows))
		}
		starts[row+1] = int32(len(columns))
	}
	values, x, y := random[float32](len(columns)), random[float32](rows), make([]float32, rows)
	return rows, func(lo, hi int) {
		for row := lo; row < hi; row++ {
			var sum float32
			for i := starts[row]; i < starts[row+1]; i++ {
				sum += values[i] * x[columns[i]]
			}
			y[row] = sum
		}
	}, y
}

// histogram counts into bins on the stack and merges them once for each piece,
// which is all that a body without a worker id can do.
func histogram(bytes int) (int, func(lo, hi int), []float32) {
	const bins = 64
	x, out := random[float32](bytes/4), make([]float32, bins)
	var merging atomic.Bool
	return len(x), func(lo, hi int) {
		var counts [bins]int32
		for _, e := range x[lo:hi] {
			counts[int(e*bins)%bins]++
		}
		for merging.Swap(true) { // Held for some nanoseconds.
		}
		for i, c := range counts {
			out[i] += float32(c)
		}
		merging.Store(false)
	}, out
}
