//go:build !purego && (amd64 || arm64)

package reduce

import (
	"math"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/spindle/spindle/internal/operator"
)

// These choose the kernels. Tests turn them off.
var (
	vectors = operator.HasVectors
	avx512  = cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ
)

// Each kernel takes a length in bytes. start has the bits that every lane starts with, and
// flip those to invert in every term. The result is in the low bits.

//go:noescape
func sum32(xs, ys unsafe.Pointer, bytes int, start, flip uint64) (bits uint64)

//go:noescape
func sum64(xs, ys unsafe.Pointer, bytes int, start, flip uint64) (bits uint64)

//go:noescape
func dot32(xs, ys unsafe.Pointer, bytes int, start, flip uint64) (bits uint64)

//go:noescape
func dot64(xs, ys unsafe.Pointer, bytes int, start, flip uint64) (bits uint64)

//go:noescape
func min32(xs, ys unsafe.Pointer, bytes int, start, flip uint64) (bits uint64)

//go:noescape
func min64(xs, ys unsafe.Pointer, bytes int, start, flip uint64) (bits uint64)

func sumLeaf[T Float](xs, ys []T) T {
	x, y, size := unsafe.Pointer(unsafe.SliceData(xs)), unsafe.Pointer(unsafe.SliceData(ys)), int(unsafe.Sizeof(xs[0]))
	switch {
	case !vectors:
		return portableSum(xs, ys)
	case size == 4 && ys == nil:
		return T(math.Float32frombits(uint32(sum32(x, x, 4*len(xs), 0, 0))))
	case size == 4:
		return T(math.Float32frombits(uint32(dot32(x, y, 4*len(xs), 0, 0))))
	case ys == nil:
		return T(math.Float64frombits(sum64(x, x, 8*len(xs), 0, 0)))
	}
	return T(math.Float64frombits(dot64(x, y, 8*len(xs), 0, 0)))
}

// extremeLeaf finds the greatest as the least with all signs flipped.
func extremeLeaf[T Number](xs []T, greatest bool) T {
	const infinities32, signs32, infinity64, sign64 = 0x7f800000_7f800000, 0x80000000_80000000, 0x7ff << 52, 1 << 63
	var flip uint64
	if greatest {
		flip = math.MaxUint64
	}
	switch x := unsafe.Pointer(unsafe.SliceData(xs)); {
	case !vectors || !operator.IsFloat[T]():
		return portableExtreme(xs, greatest)
	case unsafe.Sizeof(xs[0]) == 4:
		return T(math.Float32frombits(uint32(min32(x, x, 4*len(xs), infinities32, flip&signs32) ^ flip&signs32)))
	default:
		return T(math.Float64frombits(min64(x, x, 8*len(xs), infinity64, flip&sign64) ^ flip&sign64))
	}
}
