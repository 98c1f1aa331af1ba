//go:build purego || !amd64

package cpu

// ID returns the word that the kernel keeps for this CPU, if one instruction can read it.
func ID() (word uint32, ok bool) { return 0, false }
