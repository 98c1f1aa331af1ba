// Package reduce holds reduction operators, the order in which partial results
// are combined, and serial vector kernels. It starts no goroutines: package
// parallel runs these on many cores, and gets the same bits for any number.
package reduce

import (
	"math"
	"unsafe"
)

// Op is an associative operator with an identity. It need not be commutative:
// a always stands for earlier indices than b. Combine may be called from several
// goroutines at once.
type Op[T any] interface {
	// Identity is the result of an empty range.
	Identity() T
	Combine(a, b T) T
}

// Float is any floating-point type.
type Float interface{ ~float32 | ~float64 }

// Number is any integer or floating-point type.
type Number interface {
	Float | ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// New makes an operator from a function. Make it once and reuse it.
func New[T any](identity T, combine func(a, b T) T) Op[T] {
	if combine == nil {
		panic("reduce: combine is nil")
	}
	return &custom[T]{identity, combine}
}

type custom[T any] struct {
	identity T
	combine  func(a, b T) T
}

func (c *custom[T]) Identity() T      { return c.identity }
func (c *custom[T]) Combine(a, b T) T { return c.combine(a, b) }

// Sum adds. Its identity is 0, and integers wrap.
func Sum[T Number]() Op[T] { return sum[T]{} }

type sum[T Number] struct{}

func (sum[T]) Identity() T      { return 0 }
func (sum[T]) Combine(a, b T) T { return a + b }

// Product multiplies. Its identity is 1, and integers wrap.
func Product[T Number]() Op[T] { return product[T]{} }

type product[T Number] struct{}

func (product[T]) Identity() T      { return 1 }
func (product[T]) Combine(a, b T) T { return a * b }

// Min is the built-in min: any NaN gives NaN. Its identity is +Inf or the largest integer.
func Min[T Number]() Op[T] { return least[T]{} }

type least[T Number] struct{}

func (least[T]) Combine(a, b T) T { return min(a, b) }
func (least[T]) Identity() T {
	_, highest := limits[T]()
	return highest
}

// Max is the built-in max: any NaN gives NaN. Its identity is -Inf or the smallest integer.
func Max[T Number]() Op[T] { return greatest[T]{} }

type greatest[T Number] struct{}

func (greatest[T]) Combine(a, b T) T { return max(a, b) }
func (greatest[T]) Identity() T {
	lowest, _ := limits[T]()
	return lowest
}

func isFloat[T Number]() bool { return T(1)/2 != 0 }

func limits[T Number]() (lowest, highest T) {
	var zero T
	switch {
	case isFloat[T]():
		return T(math.Inf(-1)), T(math.Inf(1))
	case zero-1 > 0:
		return 0, zero - 1
	}
	lowest = T(uint64(1) << (8*unsafe.Sizeof(zero) - 1))
	return lowest, lowest - 1
}

// Indexed is a value and where it was found. A negative Index means nowhere.
type Indexed[T Number] struct {
	Index int
	Value T
}

// ArgMin finds the smallest value. A NaN beats every number, and a tie goes to
// the earlier in the range. Its identity has the Index -1.
func ArgMin[T Number]() Op[Indexed[T]] { return argMin[T]{} }

type argMin[T Number] struct{ nowhere[T] }

func (argMin[T]) Combine(a, b Indexed[T]) Indexed[T] { return pick(a, b, b.Value < a.Value) }

// ArgMax is [ArgMin] for the largest value.
func ArgMax[T Number]() Op[Indexed[T]] { return argMax[T]{} }

type argMax[T Number] struct{ nowhere[T] }

func (argMax[T]) Combine(a, b Indexed[T]) Indexed[T] { return pick(a, b, b.Value > a.Value) }

type nowhere[T Number] struct{}

func (nowhere[T]) Identity() Indexed[T] { return Indexed[T]{Index: -1} }

func pick[T Number](a, b Indexed[T], bIsBetter bool) Indexed[T] {
	onlyBIsNaN := math.IsNaN(float64(b.Value)) && !math.IsNaN(float64(a.Value))
	if b.Index >= 0 && (a.Index < 0 || bIsBetter || onlyBIsNaN) {
		return b
	}
	return a
}
