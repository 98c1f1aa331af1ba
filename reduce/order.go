package reduce

import (
	"math/bits"

	"github.com/spindle/spindle/internal/operator"
)

const (
	// MaxBlocks is the most blocks in a reduction of one axis: 16 each for 256 cores.
	MaxBlocks = 4096
	// A short range of heavy iterations has a block for each of many cores, and a
	// range of wideFrom has one for each of very many.
	manyCores, veryManyCores, wideFrom = 64, 256, 4096
)

// BlockSize returns the iterations in each block when n of them are reduced.
// There are max(n/size, 1) blocks, and the last takes the remainder too. The size is the
// grain as far as MaxBlocks allows. A grain of 0 gives about √n blocks, but at least
// min(n, 64), and at least 256 from n = 4,096.
func BlockSize(n, grain int) int {
	if grain == 0 {
		if grain = n / manyCores; n >= wideFrom {
			grain = min(1<<((bits.Len(uint(n))+1)/2), n/veryManyCores)
		}
	}
	return max(grain, (n-1)/MaxBlocks+1)
}

// Tree combines parts in order: neighbours first, then neighbouring pairs, and
// so on. It overwrites parts, and Combine may change what they refer to.
func Tree[T any](op Op[T], parts []T) T {
	if len(parts) == 0 {
		return op.Identity()
	}
	if fast, ok := op.(bulk[T]); ok {
		return fast.TreeAll(parts)
	}
	return operator.Tree(parts, op.Combine)
}
