package reduce

import "math/bits"

const (
	// MaxBlocks is the most blocks in a reduction: 16 each for 256 cores.
	MaxBlocks = 4096
	// fewestBlocks lets a short range of heavy iterations use several cores,
	// and adds about 50 ns to a range of light ones.
	fewestBlocks = 16
)

// BlockSize returns the iterations in each block when n of them are reduced.
// There are max(n/size, 1) blocks, and the last takes the remainder too. The
// size is the grain as far as MaxBlocks allows, or with a grain of 0 about √n.
func BlockSize(n, grain int) int {
	if grain == 0 {
		grain = min(1<<((bits.Len(uint(n))+1)/2), n/fewestBlocks)
	}
	return max(grain, (n-1)/MaxBlocks+1)
}

// Tree combines parts in order: neighbours first, then neighbouring pairs, and
// so on. It overwrites parts.
func Tree[T any](op Op[T], parts []T) T {
	if len(parts) == 0 {
		return op.Identity()
	}
	if fast, ok := op.(bulk[T]); ok {
		return fast.TreeAll(parts)
	}
	return tree(parts, op.Combine)
}

func tree[T any](parts []T, combine func(a, b T) T) T {
	for gap := 1; gap < len(parts); gap *= 2 {
		for i := gap; i < len(parts); i += 2 * gap {
			parts[i-gap] = combine(parts[i-gap], parts[i])
		}
	}
	return parts[0]
}
