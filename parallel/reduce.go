package parallel

import (
	"reflect"
	"slices"
	"sync"

	"github.com/spindle/spindle/internal/history"
	"github.com/spindle/spindle/internal/intmap"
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
	l, s := newLoop(opts, 0)
	defer l.free()
	n := x.Len()
	if n == 0 {
		return op.Identity()
	}
	l.cutBlocks(x, n, s)
	k, home := borrow[reduceKernel[T]]()
	k.body = body
	total := reduce.Tree(op, k.parts.compute(l, k, history.Code(body)))
	k.body = nil
	clear(k.parts)
	home.Put(k)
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

type reduceKernel[T any] struct {
	body  func(worker int, x Range) T
	parts parts[T]
}

func (k *reduceKernel[T]) run(l *loop, worker, lo, hi int) {
	body, parts := k.body, k.parts
	for i := lo; i < hi && !l.stopped.Load(); i++ {
		parts[i] = body(worker, l.z.piece(i, i+1))
	}
}

// cutBlocks lays out the blocks of a reduction.
func (l *loop) cutBlocks(x Range, n int, s *settings) {
	l.z.cutAtLeast(x, n, reduce.BlockSize(n, s.grain), s.align)
}

func (l *loop) runBlocks(k kernel, code uintptr) { l.run(k, code, l.z.count, l.z.length) }

// parts holds a result for each block.
type parts[T any] []T

// compute makes room for a result for each of the loop's blocks, and runs k to fill it.
func (p *parts[T]) compute(l *loop, k kernel, code uintptr) []T {
	*p = slices.Grow((*p)[:0], l.z.count)[:l.z.count]
	l.runBlocks(k, code)
	return *p
}

// spares has a sync.Pool for each generic kernel type, as Go has no generic variables.
var spares = intmap.New[uintptr, sync.Pool]()

// borrow returns a kernel, and the pool to put it back in.
func borrow[K any]() (*K, *sync.Pool) {
	home := spares.Ensure(typeID[K](), func() *sync.Pool { return new(sync.Pool) })
	if k, ok := home.Get().(*K); ok {
		return k, home
	}
	return new(K), home
}

func typeID[K any]() uintptr { return reflect.ValueOf(reflect.TypeFor[K]()).Pointer() }
