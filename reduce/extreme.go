package reduce

import "github.com/spindle/spindle/internal/operator"

// MinSlice returns the least of xs by the rules of [Min], or its identity if xs is empty.
func MinSlice[T Number](xs []T) T {
	if len(xs) == 0 {
		return least[T]{}.Identity()
	}
	value, _ := extreme(xs, Leaf, false)
	return value
}

// MaxSlice returns the greatest of xs by the rules of [Max], or its identity if xs is empty.
func MaxSlice[T Number](xs []T) T {
	if len(xs) == 0 {
		return greatest[T]{}.Identity()
	}
	value, _ := extreme(xs, Leaf, true)
	return value
}

// ArgMinSlice returns the index of the least of xs by the rules of [ArgMin], or -1 if xs is empty.
func ArgMinSlice[T Number](xs []T) int { return locate(xs, false) }

// ArgMaxSlice returns the index of the greatest of xs by the rules of [ArgMax], or -1 if xs is empty.
func ArgMaxSlice[T Number](xs []T) int { return locate(xs, true) }

// extreme goes through xs in parts of that size. It also returns where the first part starts
// that has a NaN or else a value equal to the result.
func extreme[T Number](xs []T, size int, greatest bool) (best T, at int) {
	for from := 0; from < len(xs); from += size {
		switch value := extremeLeaf(xs[from:min(from+size, len(xs))], greatest); {
		case operator.IsNaN(value):
			return operator.Canonical(value), from
		case from == 0 || value != best && value > best == greatest:
			best, at = value, from
		case greatest: // The two may be zeros of different signs.
			best = max(best, value)
		default:
			best = min(best, value)
		}
	}
	return best, at
}

// locate narrows the search down to ever smaller parts, so that it needs no kernel of its own.
func locate[T Number](xs []T, greatest bool) (index int) {
	const narrowing, plain = 8, 32
	if len(xs) == 0 {
		return -1
	}
	best, size := T(0), Leaf
	for size/narrowing >= plain && size >= len(xs) {
		size /= narrowing
	}
	for ; size >= plain; size /= narrowing {
		var at int
		best, at = extreme(xs, size, greatest)
		index, xs = index+at, xs[at:min(at+size, len(xs))]
	}
	for _, x := range xs {
		if x == best || operator.IsNaN(x) {
			break
		}
		index++
	}
	return index
}
