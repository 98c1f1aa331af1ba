//go:build !linux

package host

// YieldThread does nothing here.
func YieldThread() {}
