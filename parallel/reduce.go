package parallel

import (
	"reflect"
	"slices"
	"sync"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/reduce"
)

// Reduce calls body on each block of x, and combines the results in order. An
// empty range gives the identity. The blocks and the order depend only on the
// range, [Grain] and [Align], so the result has the same bits for any number of
// workers and any load. See [reduce.BlockSize] and [reduce.Tree].
//
// There are about √n blocks, and so at most that many participants. For a short
// range of heavy iterations on many cores, pass Grain(1).
func Reduce[T any](x Range, op reduce.Op[T], body func(worker int, x Range) T, opts ...Option) T {
	mustHave(op != nil, "op")
	mustHave(body != nil, "body")
	var s settings
	s.apply(opts, 0)
	n := x.Len()
	if n == 0 {
		return op.Identity()
	}
	r, home := borrow[reduction[T]]()
	r.x, r.body = x, body
	total := reduce.Tree(op, r.compute(&s, r, cost.Code(body), s.blocksOf(n)))
	r.body = nil
	clear(r.parts)
	home.Put(r)
	return total
}

// Inlined into another package, the next two would make their options escape.

// ReduceFloat64 is [Reduce] with addition.
//
//go:noinline
func ReduceFloat64(x Range, body func(worker int, x Range) float64, opts ...Option) float64 {
	return Reduce(x, reduce.Sum[float64](), body, opts...)
}

// ReduceInt64 is [Reduce] with addition.
//
//go:noinline
func ReduceInt64(x Range, body func(worker int, x Range) int64, opts ...Option) int64 {
	return Reduce(x, reduce.Sum[int64](), body, opts...)
}

type reduction[T any] struct {
	blocks[T]
	x    Range
	body func(worker int, x Range) T
}

func (r *reduction[T]) Run(worker, lo, hi int) {
	for x, body, parts := r.x, r.body, r.parts; lo < hi; lo++ {
		parts[lo] = body(worker, r.slice(x, lo))
	}
}

func (s *settings) blocksOf(n int) axis { return cutAtLeast(n, reduce.BlockSize(n, s.grain), s.align) }

// blocks are the units of a reduction, and hold a result each.
type blocks[T any] struct {
	axis
	parts []T
}

// compute makes room for the results of the given blocks, and runs work to fill it.
func (b *blocks[T]) compute(s *settings, work runner, code uintptr, a axis) []T {
	b.axis, b.parts = a, slices.Grow(b.parts[:0], a.count)[:a.count]
	s.Kind = cost.Blocks
	s.run(work, code, a.count, a.length)
	return b.parts
}

// spares has a sync.Pool for each generic type, as Go has no generic variables.
var spares = host.NewMap[uintptr, sync.Pool]()

// borrow returns a K, and the pool to put it back in.
func borrow[K any]() (*K, *sync.Pool) {
	home := spares.Ensure(typeCode(reflect.TypeFor[K]()), func() *sync.Pool { return new(sync.Pool) })
	if k, ok := home.Get().(*K); ok {
		return k, home
	}
	return new(K), home
}
