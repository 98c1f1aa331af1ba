//go:build !sim && (race || !amd64)

package atomic

// Publish stores v after all earlier writes. Later loads may pass it, until the next atomic write.
func Publish(x *Uint64, v uint64) { x.Store(v) }
