package reduce

import "unsafe"

// bulk is an operator with loops of its own, which spare a call for each element.
type bulk[T any] interface {
	TreeAll(parts []T) T
	FoldAll(xs []T) T
	ScanAll(dst, src []T, carry T, inclusive bool)
}

// Fold combines all of xs, keeping their order.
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

// Scan sets dst[i] to carry combined with src[:i], and with src[i] too if
// inclusive. dst may be src.
func Scan[T any](dst, src []T, op Op[T], carry T, inclusive bool) {
	mustMatch("dst", len(dst), "src", len(src))
	if fast, ok := op.(bulk[T]); ok {
		fast.ScanAll(dst, src, carry, inclusive)
		return
	}
	for i, x := range src {
		before := carry
		if carry = op.Combine(carry, x); inclusive {
			dst[i] = carry
		} else {
			dst[i] = before
		}
	}
}

func (sum[T]) TreeAll(parts []T) T { return tree(parts, func(a, b T) T { return a + b }) }

func (sum[T]) FoldAll(xs []T) (total T) {
	switch {
	case isFloat[T]() && unsafe.Sizeof(total) == 4:
		return T(SumSlice(recast[float32](xs)))
	case isFloat[T]():
		return T(SumSlice(recast[float64](xs)))
	}
	for _, x := range xs {
		total += x
	}
	return total
}

func (sum[T]) ScanAll(dst, src []T, carry T, inclusive bool) {
	dst = dst[:len(src)]
	// Adding in pairs halves the chain of dependent additions.
	i := 1
	if inclusive {
		for ; i < len(src); i += 2 {
			x, y := src[i-1], src[i]
			dst[i-1] = carry + x
			carry += x + y
			dst[i] = carry
		}
	} else {
		for ; i < len(src); i += 2 {
			x, y := src[i-1], src[i]
			dst[i-1], dst[i] = carry, carry+x
			carry += x + y
		}
	}
	if i == len(src) {
		if inclusive {
			carry += src[i-1]
		}
		dst[i-1] = carry
	}
}

// recast views xs as a slice of its underlying type.
func recast[U, T Number](xs []T) []U {
	return unsafe.Slice((*U)(unsafe.Pointer(unsafe.SliceData(xs))), len(xs))
}
