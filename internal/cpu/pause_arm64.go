//go:build !purego

package cpu

// Pause delays a spinning loop for some tens of nanoseconds.
func Pause()
