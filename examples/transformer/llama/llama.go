// Package llama is a Llama-style decoder on seeded weights.
package llama

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/spindle/spindle/examples/transformer/tensor"
	"github.com/spindle/spindle/parallel"
)

// The shape of every model, apart from its dimension.
const (
	Layers     = 6
	Vocabulary = 512
	Heads      = 8
	Positions  = 256
)

// Model is weights, which any number of sessions may share.
type Model struct {
	dim, hidden          int
	embedding, rotations tensor.Matrix
	layers               [Layers]layer
	gain                 []float32
}

type layer struct{ qkv, out, gate, up, down tensor.Matrix }

// New returns a model whose dimension is a multiple of 2 × Heads.
func New(dim int) *Model {
	rng := rand.New(rand.NewPCG(1, uint64(dim)))
	random := func(rows, cols int) tensor.Matrix {
		w := tensor.New(rows, cols)
		for i := range w.Data {
			w.Data[i] = float32(rng.NormFloat64() / math.Sqrt(float64(cols)))
		}
		return w
	}
	m := &Model{dim: dim, hidden: (8*dim/3 + 31) &^ 31, gain: slices.Repeat([]float32{1}, dim)}
	m.embedding, m.rotations = random(Vocabulary, dim), tensor.Rotations(dim/Heads, Positions)
	for i := range m.layers {
		m.layers[i] = layer{random(3*dim, dim), random(dim, dim), random(m.hidden, dim), random(m.hidden, dim), random(dim, m.hidden)}
	}
	return m
}

// Session is the state of one request.
type Session struct {
	model                  *Model
	exec                   tensor.Executor
	caches                 [Layers]*tensor.Cache
	x, a, b, qkv, expanded tensor.Matrix
	logits                 []float32
}

// NewSession returns a session whose kernels run on e.
func (m *Model) NewSession(e tensor.Executor) *Session {
	rows := func(cols int) tensor.Matrix { return tensor.New(Positions, cols) }
	s := &Session{
		model: m, exec: e, logits: make([]float32, Vocabulary),
		x: rows(m.dim), a: rows(m.dim), b: rows(m.dim), qkv: rows(3 * m.dim), expanded: rows(m.hidden),
	}
	for i := range s.caches {
		s.caches[i] = tensor.NewCache(Heads, m.dim/Heads, Positions)
	}
	return s
}

// Forward reads tokens at the positions from first on, and returns the logits of
// the next. They are valid until the next call.
func (s *Session) Forward(tokens []int, first int) []float32 {
	m, e, n := s.model, s.exec, len(tokens)
	x, a, b, qkv, expanded := s.x.Top(n), s.a.Top(n), s.b.Top(n), s.qkv.Top(n), s.expanded.Top(n)
	for i, token := range tokens {
		copy(x.Row(i), m.embedding.Row(token))
	}
	for i := range m.layers {
		l := &m.layers[i]
		tensor.RMSNorm(e, a, x, m.gain)
		tensor.MatMul(e, qkv, &l.qkv, a)
		tensor.Attend(e, b, qkv, s.caches[i], &m.rotations, first)
		tensor.MatMul(e, a, &l.out, b)
		tensor.Add(e, x, a)

		tensor.RMSNorm(e, a, x, m.gain)
		tensor.SwiGLU(e, expanded, &l.gate, &l.up, a)
		tensor.MatMul(e, b, &l.down, expanded)
		tensor.Add(e, x, b)
	}
	tensor.RMSNorm(e, a, x, m.gain)
	tensor.MatVec(e, s.logits, &m.embedding, a.Row(n-1))
	return s.logits
}

// Generate reads a prompt, then n times shows the logits to see and takes the likeliest token.
func (s *Session) Generate(prompt []int, n int, see func(logits []float32)) {
	for tokens, pos := prompt, 0; n > 0; n-- {
		logits := s.Forward(tokens, pos)
		see(logits)
		tokens, pos = []int{parallel.ArgMax(logits)}, pos+len(tokens)
	}
}
