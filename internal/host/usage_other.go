//go:build !linux

package host

// ThreadUsage returns the usage of the calling thread.
func ThreadUsage() Usage { return Usage{} }
