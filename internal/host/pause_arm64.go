//go:build !purego && !sim

package host

// Pause delays a spinning loop for some tens of nanoseconds.
func Pause()
