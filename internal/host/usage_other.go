//go:build !linux

package host

// ThreadUsage returns the usage of the calling thread.
func ThreadUsage() Usage { return Usage{} }

// YieldThread lets other threads have this CPU, and reports whether the OS can do that.
func YieldThread() bool { return false }
