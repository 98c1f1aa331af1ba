//go:build !sim && !race

package atomic

import "unsafe"

// Publish stores v after all earlier writes. Later loads may pass it, until the next atomic
// write. Unlike Store it does not wait for the line, so the misses of several overlap.
//
//go:noinline
func Publish(x *Uint64, v uint64) { *(*uint64)(unsafe.Pointer(x)) = v }
