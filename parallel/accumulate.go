package parallel

import (
	"math/bits"
	"reflect"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/operator"
	"github.com/spindle/spindle/reduce"
)

// Accumulate is a reduction whose result is a vector, such as a sum along an axis, a histogram
// or a gradient. It calls body for each block of x with a zeroed buffer of len(dst), which the
// body adds into and must not keep. The buffers are added up in a fixed order, and their total
// is added to dst. The blocks depend only on x, len(dst), [Grain] and [Align], so the result
// has the same bits for any number of workers.
//
// Each block costs two passes over a buffer, so by default there are few: about √n/2 at
// most, never over 256, and for a dst of 16,384 elements or more perhaps only 4. That also bounds the
// participants. If each index is much more work than such a pass, set the size of a block with Grain.
func Accumulate[T reduce.Number](dst []T, x Range, body func(acc []T, x Range), opts ...Option) {
	mustHave(body != nil, "body")
	var s settings
	s.apply(opts, 0)
	n := x.Len()
	if n == 0 {
		return
	}
	a, home := host.BorrowFor[accumulation[T]](len(dst))
	if a.x, a.body, a.length = x, body, len(dst); len(dst) > serialAddition {
		a.adding = s
	}
	if s.grain == 0 {
		s.grain = n / accumulationBlocks(n, len(dst))
	}
	a.axis = cutAtLeast(n, reduce.BlockSize(n, s.grain), s.align)
	a.use(a, a)
	extend(&a.buffers, s.Pool.Size())
	a.Combine(dst, a.run(&s, cost.Code(body), a.count, max(n, n+a.count*len(dst))))
	if a.body = nil; len(dst) > serialAddition {
		a.adding = settings{}
	}
	home.Put(a)
}

// serialAddition is the longest buffer that is added to another without the splitter.
const serialAddition = 8 << 10

// accumulationBlocks is a power of two. Beyond a few blocks, the passes over their buffers
// cost less than the body, even if that touches one element for each index.
func accumulationBlocks(n, length int) int {
	const few, some, most, smallBuffers = 4, 16, 256, 1 << 16
	length = max(length, 1)
	blocks := min(max(n/length, min(max(smallBuffers/length, few), some)), most)
	return 1 << max(min(bits.Len(uint(blocks))-1, bits.Len(uint(n))/2-1), 0)
}

// accumulation is both the source of the buffers and the operator that adds them.
type accumulation[T reduce.Number] struct {
	x      Range
	body   func(acc []T, x Range)
	length int
	axis
	adding settings // For the loops that add long buffers.
	_      host.Pad
	// buffers has one for each place in each worker id's stack, so they stay in one cache.
	buffers [][][]T
	merger[[]T]
}

func (a *accumulation[T]) Compute(worker, block, _ int, out [][]T) {
	own, place := &a.buffers[worker], len(a.stacks[worker].partials)
	if place == len(*own) {
		*own = append(*own, nil)
	}
	if cap((*own)[place]) < a.length {
		// The slack keeps short buffers of different workers off each other's lines.
		(*own)[place] = make([]T, a.length+host.LineSize)[:a.length:a.length]
	}
	out[0] = (*own)[place][:a.length:a.length]
	clear(out[0])
	a.body(out[0], a.slice(a.x, block))
}

func (a *accumulation[T]) Identity() []T { return make([]T, a.length) }

func (a *accumulation[T]) Combine(sums, xs []T) []T {
	if len(sums) <= serialAddition {
		operator.AddInto(sums, xs)
		return sums
	}
	pair, home := host.Borrow[addition[T]]()
	pair.sums, pair.xs, pair.axis = sums, xs, cutExactly(len(sums), operator.AddStep)
	s := a.adding
	s.run(pair, host.TypeCode(reflect.TypeFor[addition[T]]()), pair.count, len(sums))
	*pair = addition[T]{}
	home.Put(pair)
	return sums
}

// addition has a unit for each operator.AddStep elements.
type addition[T reduce.Number] struct {
	sums, xs []T
	axis
}

func (a *addition[T]) Run(_, lo, hi int) {
	from, to := a.start(lo), a.start(hi)
	operator.AddInto(a.sums[from:to], a.xs[from:to])
}
