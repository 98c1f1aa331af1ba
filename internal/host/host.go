// Package host is all that the engine needs of the processor, the OS and the Go
// runtime: a clock, pauses and yields, identity, and synctest bubbles.
package host

import "sync/atomic"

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
