//go:build !unix && !sim

package host

// PollNetwork does nothing here, for want of a pipe that the poller can watch.
func PollNetwork() {}

// StopPolling does nothing here.
func StopPolling() {}
