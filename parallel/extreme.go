package parallel

import (
	"reflect"

	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/reduce"
)

// Min returns the least of xs, with vector instructions for floats. As with the built-in min,
// any NaN gives NaN, and -0 is less than +0. An empty slice gives +Inf, or the largest integer.
func Min[T reduce.Number](xs []T, opts ...Option) T {
	if serialVector(xs) {
		return reduce.MinSlice(xs)
	}
	return extremeOf(xs, reduce.Min[T](), false, opts)
}

// Max is [Min] for the greatest. An empty slice gives -Inf, or the smallest integer.
func Max[T reduce.Number](xs []T, opts ...Option) T {
	if serialVector(xs) {
		return reduce.MaxSlice(xs)
	}
	return extremeOf(xs, reduce.Max[T](), true, opts)
}

// ArgMin returns the index of the least of xs, or -1 if xs is empty. The first NaN beats every
// number, and of equal values, zeros of either sign among them, the first wins.
func ArgMin[T reduce.Number](xs []T, opts ...Option) int {
	if serialVector(xs) {
		return reduce.ArgMinSlice(xs)
	}
	return indexOfExtreme(xs, reduce.ArgMin[T](), false, opts)
}

// ArgMax is [ArgMin] for the greatest.
func ArgMax[T reduce.Number](xs []T, opts ...Option) int {
	if serialVector(xs) {
		return reduce.ArgMaxSlice(xs)
	}
	return indexOfExtreme(xs, reduce.ArgMax[T](), true, opts)
}

// search looks for the least or the greatest of a slice, in units of a few cache lines.
type search[T reduce.Number, R any] struct {
	xs       []T
	greatest bool
	merger[R]
}

const searchUnit = 64

func (k *search[T, R]) part(lo, units int) (from int, xs []T) {
	return lo * searchUnit, k.xs[lo*searchUnit : min((lo+units)*searchUnit, len(k.xs))]
}

func (k *search[T, R]) find(from source[R], xs []T, op reduce.Op[R], greatest bool, opts []Option) R {
	var s settings
	s.apply(opts, 0)
	k.xs, k.greatest = xs, greatest
	k.use(from, op)
	host.Update(&k.loosely, true)
	result := k.run(&s, host.TypeCode(reflect.TypeOf(from)), ceilDiv(len(xs), searchUnit), len(xs))
	k.xs = nil
	return result
}

type valueSearch[T reduce.Number] struct{ search[T, T] }

func extremeOf[T reduce.Number](xs []T, op reduce.Op[T], greatest bool, opts []Option) T {
	k, home := host.Borrow[valueSearch[T]]()
	value := k.find(k, xs, op, greatest, opts)
	home.Put(k)
	return value
}

func (k *valueSearch[T]) Compute(_, lo, units int, out []T) {
	if _, xs := k.part(lo, units); k.greatest {
		out[0] = reduce.MaxSlice(xs)
	} else {
		out[0] = reduce.MinSlice(xs)
	}
}

type indexSearch[T reduce.Number] struct{ search[T, reduce.Indexed[T]] }

func indexOfExtreme[T reduce.Number](xs []T, op reduce.Op[reduce.Indexed[T]], greatest bool, opts []Option) int {
	k, home := host.Borrow[indexSearch[T]]()
	found := k.find(k, xs, op, greatest, opts)
	home.Put(k)
	return found.Index
}

func (k *indexSearch[T]) Compute(_, lo, units int, out []reduce.Indexed[T]) {
	from, xs := k.part(lo, units)
	var index int
	if k.greatest {
		index = reduce.ArgMaxSlice(xs)
	} else {
		index = reduce.ArgMinSlice(xs)
	}
	out[0] = reduce.Indexed[T]{Index: from + index, Value: xs[index]}
}
