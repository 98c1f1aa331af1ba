// Package product multiplies square matrices tile by tile, serially or on streams.
package product

import (
	"math/rand/v2"

	"github.com/spindle/spindle/parallel/stream"
)

// Product is one multiplication, C = A·B, of N×N matrices stored by rows.
type Product[T float32 | float64] struct {
	N       int
	A, B, C []T
	tile    int // The rows of C in a block.
	kernel  func(*stream.Block)
}

// depth is the rows of B that a block uses at a time, so that they stay in cache.
const depth = 64

// Random returns a product of seeded matrices.
func Random[T float32 | float64](n int, seed uint64) *Product[T] {
	rng := rand.New(rand.NewPCG(seed, 0))
	p := &Product[T]{N: n, A: make([]T, n*n), B: make([]T, n*n), C: make([]T, n*n), tile: min(max(n/8, 1), 16)}
	for i := range p.A {
		p.A[i], p.B[i] = T(rng.NormFloat64()), T(rng.NormFloat64())
	}
	p.kernel = func(b *stream.Block) { p.Compute(b.Index.X, b.Index.X+1) }
	return p
}

// Tiles is the number of parts that can be computed independently.
func (p *Product[T]) Tiles() int { return (p.N + p.tile - 1) / p.tile }

// Compute fills the tiles of C from lo to hi.
func (p *Product[T]) Compute(lo, hi int) {
	n := p.N
	for tile := lo; tile < hi; tile++ {
		top, bottom := tile*p.tile, min((tile+1)*p.tile, n)
		clear(p.C[top*n : bottom*n])
		for first := 0; first < n; first += depth {
			for i := top; i < bottom; i++ {
				addRows(p.C[i*n:][:n], p.A[i*n+first:i*n+min(first+depth, n)], p.B[first*n:])
			}
		}
	}
}

// addRows adds to c the rows of b, each times its weight.
//
//go:noinline
func addRows[T float32 | float64](c, weights, b []T) {
	for k, weight := range weights {
		for j, e := range b[k*len(c):][:len(c)] {
			c[j] += weight * e
		}
	}
}

// Launch queues the multiplication, with a block for each tile.
func (p *Product[T]) Launch(s *stream.Stream) (stream.Handle, error) {
	return s.Launch(stream.Config{Grid: stream.Size1(p.Tiles()), Name: "gemm"}, p.kernel)
}
