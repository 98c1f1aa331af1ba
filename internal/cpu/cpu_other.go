//go:build purego || !amd64

package cpu

import "unsafe"

// PrepareWrite is a hint, which this platform ignores.
func PrepareWrite(unsafe.Pointer) {}

// PrepareCall is a hint, which this platform ignores.
func PrepareCall(unsafe.Pointer) {}

// ID returns the word that the kernel keeps for this CPU, if one instruction can read it.
func ID() (word uint32, ok bool) { return 0, false }
