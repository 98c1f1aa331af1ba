// Package host is all that the engine needs of the processor, the OS and the Go
// runtime: a clock, pauses and yields, goroutines, parking, identity, and synctest
// bubbles. Under the build tag sim, package sim provides them.
package host

import (
	"sync/atomic"
	"time"
)

// LineSize is the distance in bytes that keeps two words from disturbing each
// other. Lines are 64 bytes on x86, but are prefetched in pairs.
const LineSize = 128

// Pad separates fields that different cores write.
type Pad [LineSize]byte

// Align64 aligns the next field to 8 bytes, which the 64-bit types of
// go.uber.org/atomic need on 32-bit CPUs.
type Align64 [0]atomic.Int64

// GoroutineID is unique among live goroutines.
type GoroutineID uint64

// Update writes a field only if that changes it, which leaves its line in other cores' caches.
func Update[T comparable](field *T, value T) {
	if *field != value {
		*field = value
	}
}

// Elapsed is the time between two readings, or 0 if the clock jumped back.
func Elapsed(from, to time.Duration) time.Duration { return max(to-from, 0) }

// Due reports whether a period has passed since a reading, or the clock has jumped back.
func Due(since, period, now time.Duration) bool { return uint64(now-since) >= uint64(period) }
