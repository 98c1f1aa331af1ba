//go:build !sim && (purego || !amd64)

package host

import "unsafe"

// PrepareWrite is a hint, which this platform ignores.
func PrepareWrite(unsafe.Pointer) {}

// PrepareRead is a hint, which this platform ignores.
func PrepareRead(unsafe.Pointer) {}

// CPUWord returns the word that the kernel keeps for this CPU, if one instruction can read it.
func CPUWord() (word uint32, ok bool) { return 0, false }
