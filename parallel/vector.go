package parallel

import (
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/operator"
	"github.com/spindle/spindle/reduce"
)

// serialVector reports whether a kernel should go through xs without the splitter. Its cost is known, and
// up to here is about a microsecond, which is what sharing costs. Only floats go by their bytes, in vectors.
func serialVector[T reduce.Number](xs []T) bool {
	const serialBytes, serialIntegers = 96 << 10, 8 << 10
	if operator.IsFloat[T]() {
		return len(xs) <= serialBytes/int(unsafe.Sizeof(xs[0]))
	}
	return len(xs) <= serialIntegers
}

// Sum adds xs pairwise, with AVX-512, AVX2 or NEON where there is any. It gives the same
// bits as [reduce.SumSlice], whatever the options and the architecture.
func Sum[T ~float32 | ~float64](xs []T, opts ...Option) T {
	if serialVector(xs) {
		return reduce.SumSlice(xs)
	}
	return addBlocks(xs, nil, opts)
}

// Dot is [Sum] of the products xs[i]*ys[i]. It panics if the lengths differ.
func Dot[T ~float32 | ~float64](xs, ys []T, opts ...Option) T {
	if serialVector(xs) || len(xs) != len(ys) {
		return reduce.DotSlices(xs, ys)
	}
	return addBlocks(xs, ys, opts)
}

func addBlocks[T reduce.Float](xs, ys []T, opts []Option) T {
	var s settings
	s.apply(opts, 0)
	// With a power of two, the tree over the blocks is the top of the serial tree.
	n := len(xs)
	size := min(reduce.BlockSize(n, max(s.grain, reduce.Leaf)), n/2)

	k, home := host.Borrow[vectorKernel[T]]()
	k.xs, k.ys, k.axis = xs, ys, cutExactly(n, 1<<bits.Len(uint(size-1)))
	k.use(k, reduce.Sum[T]())
	total := k.run(&s, host.TypeCode(reflect.TypeFor[T]())+uintptr(min(len(ys), 1)), k.count, n)
	k.xs, k.ys = nil, nil
	home.Put(k)
	return total
}

type vectorKernel[T reduce.Float] struct {
	xs, ys []T // ys is nil for a sum.
	axis
	merger[T]
}

func (k *vectorKernel[T]) Compute(_, lo, _ int, out []T) {
	for i := range out {
		if from, to := k.start(lo+i), k.start(lo+i+1); k.ys == nil {
			out[i] = reduce.SumSlice(k.xs[from:to])
		} else {
			out[i] = reduce.DotSlices(k.xs[from:to], k.ys[from:to])
		}
	}
}
