package reduce

import (
	"fmt"
	"math/bits"
	"unsafe"
)

// Leaf is the most elements that are added without pairing. A float32 lane then
// adds 64 values, and 30 million tenths sum to within 1e-6 of their total.
const Leaf = 2048

// vectorBytes is the width of an AVX2 register, which the portable kernel copies.
const vectorBytes = 32

// SumSlice adds xs pairwise, splitting at powers of two down to [Leaf] elements.
// The AVX2 and portable kernels give the same bits.
func SumSlice[T Float](xs []T) T {
	if len(xs) <= Leaf {
		return sumLeaf(xs)
	}
	half := pairwiseSplit(len(xs))
	return SumSlice(xs[:half]) + SumSlice(xs[half:])
}

// DotSlices adds the rounded products xs[i]*ys[i] as [SumSlice] would. It panics
// if the lengths differ.
func DotSlices[T Float](xs, ys []T) T {
	mustMatch("xs", len(xs), "ys", len(ys))
	if len(xs) <= Leaf {
		return dotLeaf(xs, ys)
	}
	half := pairwiseSplit(len(xs))
	return DotSlices(xs[:half], ys[:half]) + DotSlices(xs[half:], ys[half:])
}

// pairwiseSplit is the largest power of two below n, which is where Tree splits too.
func pairwiseSplit(n int) int { return 1 << (bits.Len(uint(n-1)) - 1) }

func mustMatch(a string, lenA int, b string, lenB int) {
	if lenA != lenB {
		panic(mismatch{a, b, lenA, lenB})
	}
}

type mismatch struct {
	a, b       string
	lenA, lenB int
}

func (m mismatch) Error() string {
	return fmt.Sprintf("reduce: len(%s) is %d but len(%s) is %d", m.a, m.lenA, m.b, m.lenB)
}

// portableLeaf defines the order of addition, of xs or, if ys is not nil, of the
// products. Four vectors accumulate in turn; leftover whole vectors go to the
// first; the four are paired, the lanes folded in halves, and the tail added last.
func portableLeaf[T Float](xs, ys []T) T {
	var lanes [vectorBytes / 4]T
	width := vectorBytes / int(unsafe.Sizeof(lanes[0]))
	quads, whole := len(xs)&^(4*width-1), len(xs)&^(width-1)
	term := func(i int) T {
		if ys == nil {
			return xs[i]
		}
		return T(xs[i] * ys[i]) //nolint:unconvert // The conversion forbids a fused multiply-add.
	}
	for lane := range width {
		var a, b, c, d T
		i := lane
		for ; i < quads; i += 4 * width {
			a += term(i)
			b += term(i + width)
			c += term(i + 2*width)
			d += term(i + 3*width)
		}
		for ; i < whole; i += width {
			a += term(i)
		}
		lanes[lane] = (a + b) + (c + d)
	}
	for half := width / 2; half > 0; half /= 2 {
		for lane := range half {
			lanes[lane] += lanes[lane+half]
		}
	}
	for i := whole; i < len(xs); i++ {
		lanes[0] += term(i)
	}
	return lanes[0]
}
