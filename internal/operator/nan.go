package operator

import "math"

// Number is reduce.Number.
type Number interface {
	~float32 | ~float64 | ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// IsFloat reports whether T is a floating-point type.
func IsFloat[T Number]() bool { return T(1)/2 != 0 }

// IsNaN is math.IsNaN for any number.
func IsNaN[T Number](x T) bool { return x != x } //nolint:gocritic // Only a NaN differs from itself.

// Canonical replaces any NaN by one and the same. Processors differ in which they give.
func Canonical[T Number](x T) T {
	if IsNaN(x) {
		return T(math.NaN())
	}
	return x
}
