package callable

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
)

// cells multiplies the lengths of some ranges.
func cells(lengths ...int) int {
	product, over := uint(1), uint(0)
	for _, n := range lengths {
		if n == 0 {
			return 0
		}
		var carry uint
		carry, product = bits.Mul(product, uint(n))
		over |= carry
	}
	if over != 0 || product > math.MaxInt {
		panic(fmt.Sprintf("callable: the ranges' lengths %v multiply to more than an int can count", slices.Clone(lengths)))
	}
	return int(product)
}

// firstBox returns the corner and the shape of the largest rectangle that starts at
// the cell lo and ends by hi, in rows of the given length.
func firstBox(lo, hi, row int) (i, j, rows, cols int) {
	if j = lo; lo >= row {
		i, j = lo/row, lo%row
	}
	if j > 0 || hi-lo < row {
		return i, j, 1, min(row-j, hi-lo)
	}
	return i, 0, (hi - lo) / row, row
}
