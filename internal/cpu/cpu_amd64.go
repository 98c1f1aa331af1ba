//go:build !purego

package cpu

import "unsafe"

// Pause delays a spinning loop for some tens of nanoseconds.
func Pause()

// PrepareWrite starts to bring the line at p into this core's cache, for writing.
//
//go:noescape
func PrepareWrite(p unsafe.Pointer)

// PrepareCall starts to fetch the value inside the interface variable at p. The
// variable may be changing: a wrong address costs nothing.
//
//go:noescape
func PrepareCall(p unsafe.Pointer)

func hasRDPID() bool
func rdpid() uint32

var canReadID = hasRDPID()

// ID returns the word that the kernel keeps for this CPU, if one instruction can read it.
func ID() (word uint32, ok bool) {
	if !canReadID {
		return 0, false
	}
	return rdpid(), true
}
