//go:build !purego

package cpu

// Pause delays a spinning loop for some tens of nanoseconds.
func Pause()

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
