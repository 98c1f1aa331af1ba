package reduce

import (
	"reflect"
	"unsafe"

	"github.com/spindle/spindle/internal/operator"
)

// bulk is an operator with loops of its own, which spare a call for each element.
type bulk[T any] interface {
	TreeAll(parts []T) T
	FoldAll(xs []T) T
	ScanAll(dst, src []T, carry T, inclusive bool) T
}

// Fold combines all of xs, keeping their order. It changes none of them.
func Fold[T any](op Op[T], xs []T) T {
	if fast, ok := op.(bulk[T]); ok {
		return fast.FoldAll(xs)
	}
	total := op.Identity()
	for _, x := range xs {
		total = op.Combine(total, x)
	}
	return total
}

// Scan sets dst[i] to carry combined with src[:i], and with src[i] too if inclusive.
// It returns carry combined with all of src. dst may be src.
func Scan[T any](dst, src []T, op Op[T], carry T, inclusive bool) T {
	mustMatch("dst", len(dst), "src", len(src))
	if fast, ok := op.(bulk[T]); ok {
		return fast.ScanAll(dst, src, carry, inclusive)
	}
	copies := operator.Refers(reflect.TypeFor[T]())
	for i, x := range src {
		before := carry
		if copies {
			carry = operator.Copy(op, carry)
		}
		if carry = op.Combine(carry, x); inclusive {
			dst[i] = carry
		} else {
			dst[i] = before
		}
	}
	return carry
}

func (sum[T]) TreeAll(parts []T) T {
	for len(parts)%4 == 0 {
		for i := range len(parts) / 4 {
			four := parts[4*i : 4*i+4]
			parts[i] = (four[0] + four[1]) + (four[2] + four[3])
		}
		parts = parts[:len(parts)/4]
	}
	for len(parts) > 1 {
		half := len(parts) / 2
		for i := range half {
			parts[i] = parts[2*i] + parts[2*i+1]
		}
		parts[half] = parts[len(parts)-1]
		parts = parts[:len(parts)-half]
	}
	return parts[0]
}

func (sum[T]) FoldAll(xs []T) (total T) {
	switch {
	case operator.IsFloat[T]() && unsafe.Sizeof(total) == 4:
		return T(SumSlice(recast[float32](xs)))
	case operator.IsFloat[T]():
		return T(SumSlice(recast[float64](xs)))
	}
	for _, x := range xs {
		total += x
	}
	return total
}

// ScanAll adds four at a time, which shortens the chain of dependent additions. At both
// levels a result is what came before plus a prefix from zero, and what comes before the
// next is formed the same way. A running sum of values that are not negative therefore
// never falls, and a 0 leaves it as it is.
func (sum[T]) ScanAll(dst, src []T, carry T, inclusive bool) T {
	var own T
	for ; len(src) >= 4 && len(dst) >= 4; dst, src = dst[4:], src[4:] {
		one := src[0]
		two := one + src[1]
		three := two + src[2]
		next := own + (three + src[3])
		if inclusive {
			dst[0], dst[1], dst[2], dst[3] = carry+(own+one), carry+(own+two), carry+(own+three), carry+next
		} else {
			dst[0], dst[1], dst[2], dst[3] = carry+own, carry+(own+one), carry+(own+two), carry+(own+three)
		}
		own = next
	}
	for i, x := range src {
		before := own
		if own += x; inclusive {
			before = own
		}
		dst[i] = carry + before
	}
	return carry + own
}

// ScanTotal is what ScanAll adds to its carry, to the bit.
func (sum[T]) ScanTotal(src []T) (own T) {
	for ; len(src) >= 4; src = src[4:] {
		own += src[0] + src[1] + src[2] + src[3]
	}
	for _, x := range src {
		own += x
	}
	return own
}

func (least[T]) TreeAll(parts []T) T    { return MinSlice(parts) }
func (least[T]) FoldAll(xs []T) T       { return MinSlice(xs) }
func (least[T]) ScanTotal(src []T) T    { return MinSlice(src) }
func (greatest[T]) TreeAll(parts []T) T { return MaxSlice(parts) }
func (greatest[T]) FoldAll(xs []T) T    { return MaxSlice(xs) }
func (greatest[T]) ScanTotal(src []T) T { return MaxSlice(src) }

func (least[T]) ScanAll(dst, src []T, carry T, inclusive bool) T {
	return scanExtreme(dst, src, carry, inclusive, false)
}

func (greatest[T]) ScanAll(dst, src []T, carry T, inclusive bool) T {
	return scanExtreme(dst, src, carry, inclusive, true)
}

func scanExtreme[T Number](dst, src []T, carry T, inclusive, greatest bool) T {
	dst = dst[:len(src)]
	for i, x := range src {
		before := carry
		if greatest {
			carry = max(carry, x)
		} else {
			carry = min(carry, x)
		}
		if inclusive {
			before = carry
		}
		dst[i] = before
	}
	return carry
}

// recast views xs as a slice of its underlying type.
func recast[U, T Number](xs []T) []U {
	return unsafe.Slice((*U)(unsafe.Pointer(unsafe.SliceData(xs))), len(xs))
}
