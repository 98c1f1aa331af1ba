package reduce

import "unsafe"

// A row of lanes is 4 AVX-512, 8 AVX2 or 16 NEON registers, and a vector is one of AVX2.
const rowBytes, vectorBytes = 256, 32

// portableSum defines the order of addition, of xs or, if ys is not nil, of the products.
// Whole rows are added lane by lane, and the row is folded in halves down to a vector. Whole
// vectors that are left are added to that, it is folded to one lane, and the tail is added last.
func portableSum[T Float](xs, ys []T) T {
	var row [rowBytes / 4]T
	size := int(unsafe.Sizeof(row[0]))
	width := rowBytes / size
	if len(xs) < width { // Folding zeros would change nothing.
		width = vectorBytes / size
	}
	for _, narrower := range [...]int{vectorBytes / size, 1, 1} {
		for lanes := row[:width]; len(xs) >= width; xs = xs[width:] {
			if ys == nil {
				for i, x := range xs[:len(lanes)] {
					lanes[i] += x
				}
				continue
			}
			for i, x := range xs[:len(lanes)] {
				lanes[i] += T(x * ys[i]) //nolint:unconvert // The conversion forbids a fused multiply-add.
			}
			ys = ys[width:]
		}
		for ; width > narrower; width /= 2 {
			for i := range width / 2 {
				row[i] += row[i+width/2]
			}
		}
	}
	return row[0]
}

// portableExtreme is the least or the greatest of xs, which is not empty.
func portableExtreme[T Number](xs []T, greatest bool) T {
	a, b := xs[0], xs[len(xs)-1]
	if greatest {
		for i := 1; i < len(xs); i += 2 {
			a, b = max(a, xs[i-1]), max(b, xs[i])
		}
		return max(a, b)
	}
	for i := 1; i < len(xs); i += 2 {
		a, b = min(a, xs[i-1]), min(b, xs[i])
	}
	return min(a, b)
}
