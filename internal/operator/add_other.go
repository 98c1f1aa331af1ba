//go:build purego || !(amd64 || arm64)

package operator

import "unsafe"

// HasVectors reports whether there are vector kernels for the processor.
const HasVectors = false

func addLines(_, _ unsafe.Pointer, _, _ int, _ bool) {}
