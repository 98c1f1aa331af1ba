package sched

import (
	"math/bits"

	"github.com/spindle/spindle/internal/atomic"
	"github.com/spindle/spindle/internal/host"
)

// groupSize is the bits in a word of a bitmap. Each word has a cache line, so that a wide
// pool's workers do not all meet on one.
const groupSize = 16

// Bitmap has a bit for each worker, so that nobody has to look at them all.
type Bitmap []struct {
	atomic.Uint32
	_ [host.LineSize - 4]byte
}

// NewBitmap returns so many bits, all clear.
func NewBitmap(size int) Bitmap { return make(Bitmap, (size+groupSize-1)/groupSize) }

// Set leaves the line shared if the bit is right already. It never has to try again, as Change may.
func (b Bitmap) Set(i int, on bool) {
	word, bit := &b[uint(i)/groupSize], uint32(1)<<(uint(i)%groupSize)
	switch {
	case word.Load()&bit != 0 == on:
	case on:
		word.Or(bit)
	default:
		word.And(^bit)
	}
}

// Change is Set, and reports whether it was this call that changed the bit.
func (b Bitmap) Change(i int, on bool) bool {
	word, bit := &b[uint(i)/groupSize], uint32(1)<<(uint(i)%groupSize)
	for old := word.Load(); old&bit != 0 != on; old = word.Load() {
		if word.CompareAndSwap(old, old^bit) {
			return true
		}
	}
	return false
}

// Has reports whether the bit is set.
func (b Bitmap) Has(i int) bool { return b[uint(i)/groupSize].Load()>>(uint(i)%groupSize)&1 != 0 }

// Count is how many of the first n bits are set.
func (b Bitmap) Count(n int) (count int) {
	for i := 0; n > 0; i, n = i+1, n-groupSize {
		count += bits.OnesCount32(b[i].Load() & (1<<min(n, groupSize) - 1))
	}
	return count
}

// Any reports whether some bit is set.
func (b Bitmap) Any() bool {
	for i := range b {
		if b[i].Load() != 0 {
			return true
		}
	}
	return false
}

// Find tries the bits that are set both here and in also, from near upwards and then
// round, until try reports true.
func (b Bitmap) Find(also Bitmap, near int, try func(i int) bool) bool {
	for i := range b {
		word := (near/groupSize + i) % len(b)
		candidates := bits.RotateLeft16(uint16(b[word].Load()&also[word].Load()), -near)
		for ; candidates != 0; candidates &= candidates - 1 {
			if try(groupSize*word + (bits.TrailingZeros16(candidates)+near)%groupSize) {
				return true
			}
		}
	}
	return false
}
