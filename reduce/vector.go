package reduce

import (
	"fmt"
	"math/bits"

	"github.com/spindle/spindle/internal/operator"
)

// Leaf is the most elements that are added without pairing. A float32 lane then
// adds 32 values, and 30 million tenths sum to within 1e-6 of their total.
const Leaf = 2048

// SumSlice adds xs pairwise, splitting at powers of two down to [Leaf] elements. It uses
// AVX-512, AVX2 or NEON where it can, and gives the same bits on every architecture.
func SumSlice[T Float](xs []T) T {
	if len(xs) <= Leaf {
		return operator.Canonical(sumLeaf(xs, nil))
	}
	half := pairwiseSplit(len(xs))
	return operator.Canonical(SumSlice(xs[:half]) + SumSlice(xs[half:]))
}

// DotSlices adds the rounded products xs[i]*ys[i] as [SumSlice] would. It panics
// if the lengths differ.
func DotSlices[T Float](xs, ys []T) T {
	mustMatch("xs", len(xs), "ys", len(ys))
	if len(xs) <= Leaf {
		return operator.Canonical(sumLeaf(xs, ys))
	}
	half := pairwiseSplit(len(xs))
	return operator.Canonical(DotSlices(xs[:half], ys[:half]) + DotSlices(xs[half:], ys[half:]))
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
