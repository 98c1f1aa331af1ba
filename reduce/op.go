// Package reduce holds reduction operators, the order in which partial results
// are combined, and serial vector kernels. It starts no goroutines: package
// parallel runs these on many cores, and gets the same bits for any number.
package reduce

import (
	"math"
	"unsafe"

	"github.com/spindle/spindle/internal/operator"
)

// Op is an associative operator with an identity. It need not be commutative. Its
// methods may be called from several goroutines at once.
type Op[T any] interface {
	// Identity returns the result of an empty range. If Combine changes its
	// first argument, each call must return a value with memory of its own.
	Identity() T
	// Combine joins the result a with the result b of the indices after it. It must not
	// change b. It may change a and return it, provided that it keeps none of b's memory.
	Combine(a, b T) T
}

// Exact declares that op gives the same result however its operands are grouped, as a
// merge of sorted lists does and a floating-point sum does not. A reduction by such an
// operator is cut like a loop, into a few pieces that vary from call to call, and these are
// still combined in order. Minima, maxima, and sums and products of integers are exact already.
func Exact[T any](op Op[T]) Op[T] {
	if op == nil {
		panic("reduce: op is nil")
	}
	return &declared[T]{op}
}

// IsExact reports whether op is exact. See [Exact].
func IsExact[T any](op Op[T]) bool {
	e, ok := op.(interface{ exact() bool })
	return ok && e.exact()
}

type declared[T any] struct {
	Op[T]
}

// numeric is part of the operators whose NaNs would otherwise show how the operands were grouped.
type numeric[T Number] struct{}

func (numeric[T]) Canonical(x T) T { return operator.Canonical(x) }

func (declared[T]) exact() bool { return true }
func (sum[T]) exact() bool      { return !operator.IsFloat[T]() }
func (product[T]) exact() bool  { return !operator.IsFloat[T]() }
func (least[T]) exact() bool    { return true }
func (greatest[T]) exact() bool { return true }
func (nowhere[T]) exact() bool  { return true }

// Float is any floating-point type.
type Float interface{ ~float32 | ~float64 }

// Number is any integer or floating-point type.
type Number interface {
	Float | ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// New makes an operator from a function. Make it once and reuse it.
//
// combine may change its first argument, as [Op] describes. For that reason the operator
// hands out copies of the identity, and of all that it reaches through slices, maps and pointers.
func New[T any](identity T, combine func(a, b T) T) Op[T] {
	if combine == nil {
		panic("reduce: combine is nil")
	}
	identity, deep := operator.DeepCopy(identity)
	return &custom[T]{identity, combine, deep}
}

type custom[T any] struct {
	identity T
	combine  func(a, b T) T
	deep     bool // The identity refers to other memory.
}

func (c *custom[T]) Combine(a, b T) T { return c.combine(a, b) }

func (c *custom[T]) TreeAll(parts []T) T { return operator.Tree(parts, c.combine) }

func (c *custom[T]) Identity() T {
	if c.deep {
		identity, _ := operator.DeepCopy(c.identity)
		return identity
	}
	return c.identity
}

// Sum adds. Its identity is 0, and integers wrap.
func Sum[T Number]() Op[T] { return sum[T]{} }

type sum[T Number] struct{ numeric[T] }

func (sum[T]) Identity() T      { return 0 }
func (sum[T]) Combine(a, b T) T { return a + b }

// Product multiplies. Its identity is 1, and integers wrap.
func Product[T Number]() Op[T] { return product[T]{} }

type product[T Number] struct{ numeric[T] }

func (product[T]) Identity() T      { return 1 }
func (product[T]) Combine(a, b T) T { return a * b }

// Min is the built-in min: any NaN gives NaN. Its identity is +Inf or the largest integer.
func Min[T Number]() Op[T] { return least[T]{} }

type least[T Number] struct{ numeric[T] }

func (least[T]) Combine(a, b T) T { return min(a, b) }
func (least[T]) Identity() T {
	_, highest := limits[T]()
	return highest
}

// Max is the built-in max: any NaN gives NaN. Its identity is -Inf or the smallest integer.
func Max[T Number]() Op[T] { return greatest[T]{} }

type greatest[T Number] struct{ numeric[T] }

func (greatest[T]) Combine(a, b T) T { return max(a, b) }
func (greatest[T]) Identity() T {
	lowest, _ := limits[T]()
	return lowest
}

func limits[T Number]() (lowest, highest T) {
	var zero T
	switch {
	case operator.IsFloat[T]():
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
	onlyBIsNaN := operator.IsNaN(b.Value) && !operator.IsNaN(a.Value)
	if b.Index >= 0 && (a.Index < 0 || bIsBetter || onlyBIsNaN) {
		return b
	}
	return a
}
