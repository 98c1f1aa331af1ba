//go:build !linux && !sim

package host

// YieldThread does nothing here.
func YieldThread() {}
