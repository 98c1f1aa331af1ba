//go:build !purego && (amd64 || arm64)

package operator

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// HasVectors reports whether the processor has AVX2 or NEON.
var HasVectors = cpu.X86.HasAVX2 || runtime.GOARCH == "arm64"

// addLines is AddInto for one or more whole lines of elements of that size.
//
//go:noescape
func addLines(sums, xs unsafe.Pointer, bytes, size int, float bool)
