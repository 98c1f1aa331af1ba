//go:build !purego && !sim

package host

import "unsafe"

// Pause delays a spinning loop for some tens of nanoseconds.
func Pause()

// PrepareWrite starts to bring the line at p into this core's cache, for writing.
//
//go:noescape
func PrepareWrite(p unsafe.Pointer)

// PrepareRead starts to fetch the line at p. A wrong address costs nothing.
//
//go:noescape
func PrepareRead(p unsafe.Pointer)

func hasRDPID() bool
func rdpid() uint32

var canReadID = hasRDPID()

// CPUWord returns the word that the kernel keeps for this CPU, if one instruction can read it.
func CPUWord() (word uint32, ok bool) {
	if !canReadID {
		return 0, false
	}
	return rdpid(), true
}
