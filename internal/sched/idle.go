package sched

import (
	"math/bits"
	"sync/atomic"
)

// bitmap has a bit for each slot.
type bitmap []atomic.Uint64

// add leaves the line shared if the bit is set already.
func (b bitmap) add(i int) {
	if word, bit := &b[uint(i)/64], uint64(1)<<(uint(i)%64); word.Load()&bit == 0 {
		word.Or(bit)
	}
}

func (b bitmap) remove(i int) { b[uint(i)/64].And(^(uint64(1) << (uint(i) % 64))) }

// idleSet finds a free slot without a look at each. Loops that get their usual
// slots never write to it.
type idleSet struct {
	// free has every free slot, and some that are held: only a search removes those.
	free bitmap
	// spinning has the workers that do not sleep between jobs at present.
	spinning bitmap
}

func newIdleSet(size int) idleSet {
	const wordsPerLine = 16
	words := (size + 63) / 64
	room := (words + wordsPerLine - 1) &^ (wordsPerLine - 1)
	set := idleSet{make(bitmap, words, room), make(bitmap, words, room)}
	for i := range size {
		set.free.add(i)
	}
	return set
}

// Awake is the number of workers that are busy or spinning. The count lags the bitmap,
// so it can pass below 0 for a moment.
func (p *Pool) Awake() int { return max(int(p.awake.Load()), 0) }

// setSpinning is called by a worker when it wakes and before it sleeps, and by a holder
// that it has left waiting.
func (s *slot) setSpinning(on bool) {
	p, bit := s.pool, uint64(1)<<(s.index%64)
	if word := &p.idle.spinning[s.index/64]; on && word.Load()&bit == 0 && word.Or(bit)&bit == 0 {
		p.awake.Inc()
	} else if !on && word.And(^bit)&bit != 0 {
		p.awake.Dec()
	}
}

// search says which slots will do.
type search struct {
	reach int16 // Only those below this,
	seat  int16 // and not this one, which may be -1.
	wake  bool  // Those whose workers sleep, too.
}

// acquireOrAnother takes s or, failing that, another slot, awake if possible.
func (s *slot) acquireOrAnother(want search) (lease, bool) {
	if s.presence.Load() == awake && s.index != int(want.seat) {
		if l, ok := s.acquire(); ok {
			return l, true
		}
	}
	return s.pool.acquireAny(s.index, want)
}

func (p *Pool) acquireAny(near int, want search) (lease, bool) {
	l, ok := p.acquireFrom(p.idle.spinning, near, want)
	if !ok && want.wake {
		return p.acquireFrom(p.idle.free, near, want)
	}
	return l, ok
}

// acquireFrom tries the free slots in a set, from near upwards and then round.
func (p *Pool) acquireFrom(set bitmap, near int, want search) (lease, bool) {
	free, words := p.idle.free, (int(want.reach)+63)/64
	for i := range words {
		word := (near/64 + i) % words
		candidates := bits.RotateLeft64(free[word].Load()&set[word].Load(), -near)
		for ; candidates != 0; candidates &= candidates - 1 {
			index := 64*word + (bits.TrailingZeros64(candidates)+near)%64
			if index >= int(want.reach) || index == int(want.seat) {
				continue
			}
			// A release frees the slot and then reads the bit, so one side sees the other.
			s := p.slots[index]
			free.remove(index)
			for s.hold.Load()&1 == 0 {
				if l, ok := s.acquire(); ok {
					return l, true
				}
			}
		}
	}
	return lease{}, false
}

// acquireOrWant is acquireAny for work that must not be forgotten: if it fails, the
// next release looks at that work again.
func (p *Pool) acquireOrWant(near int, want search) (lease, bool) {
	if l, ok := p.acquireAny(near, want); ok {
		return l, true
	}
	// Either a release sees the flag, or the second search sees the release.
	if !p.wanted.Load() {
		p.wanted.Store(true)
	}
	return p.acquireAny(near, want)
}
