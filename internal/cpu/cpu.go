// Package cpu holds the few processor facts and instructions that Go lacks.
package cpu

import "sync/atomic"

// LineSize is the distance in bytes that keeps two words from disturbing each
// other. Lines are 64 bytes on x86, but are prefetched in pairs.
const LineSize = 128

// Pad separates fields that different cores write.
type Pad [LineSize]byte

// Align64 aligns the next field to 8 bytes, which the 64-bit types of
// go.uber.org/atomic need on 32-bit CPUs.
type Align64 [0]atomic.Int64
