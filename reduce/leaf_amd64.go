//go:build !purego

package reduce

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

//go:noescape
func sum32(xs unsafe.Pointer, n int) float32

//go:noescape
func sum64(xs unsafe.Pointer, n int) float64

//go:noescape
func dot32(xs, ys unsafe.Pointer, n int) float32

//go:noescape
func dot64(xs, ys unsafe.Pointer, n int) float64

func sumLeaf[T Float](xs []T) T {
	x := unsafe.Pointer(unsafe.SliceData(xs))
	switch {
	case !cpu.X86.HasAVX2:
		return portableLeaf(xs, nil)
	case unsafe.Sizeof(xs[0]) == 4:
		return T(sum32(x, len(xs)))
	}
	return T(sum64(x, len(xs)))
}

func dotLeaf[T Float](xs, ys []T) T {
	x, y := unsafe.Pointer(unsafe.SliceData(xs)), unsafe.Pointer(unsafe.SliceData(ys))
	switch {
	case !cpu.X86.HasAVX2:
		return portableLeaf(xs, ys)
	case unsafe.Sizeof(xs[0]) == 4:
		return T(dot32(x, y, len(xs)))
	}
	return T(dot64(x, y, len(xs)))
}
