package sched

import (
	"math/bits"

	"github.com/spindle/spindle/internal/atomic"
	"github.com/spindle/spindle/internal/host"
)

// groupSize is the slots in a word of a bitmap. Each word has a cache line, so that a wide
// pool's workers do not all meet on one.
const groupSize = 16

// bitmap has a bit for each slot.
type bitmap []struct {
	atomic.Uint32
	_ [host.LineSize - 4]byte
}

// set reports whether it changed the bit. If not, it leaves the line shared.
func (b bitmap) set(i int, on bool) bool {
	word, bit := &b[uint(i)/groupSize], uint32(1)<<(uint(i)%groupSize)
	for old := word.Load(); old&bit != 0 != on; old = word.Load() {
		if word.CompareAndSwap(old, old^bit) {
			return true
		}
	}
	return false
}

// idleSet finds a free slot without a look at each. Loops that get their usual
// slots never write to it.
type idleSet struct {
	// free has every free slot, and some that are held: only a search removes those.
	free bitmap
	// spinning has the workers that do not sleep between jobs at present.
	spinning bitmap
}

func newIdleSet(size int) idleSet {
	words := (size + groupSize - 1) / groupSize
	set := idleSet{make(bitmap, words), make(bitmap, words)}
	for i := range size {
		set.free.set(i, true)
	}
	return set
}

// Awake is the number of workers that are busy or spinning. The count lags the bitmap,
// so it can pass below 0 for a moment.
func (p *Pool) Awake() int { return max(int(p.awake.Load()), 0) }

// setSpinning is called by a worker when it wakes and before it sleeps, and by a holder
// that it has left waiting.
func (s *slot) setSpinning(on bool) {
	if changed := s.pool.idle.spinning.set(s.index, on); changed && on {
		s.pool.awake.Inc()
	} else if changed {
		s.pool.awake.Dec()
	}
}

// Rouse wakes the usual workers of a team of that width, without giving them work. The
// caller wakes one at most, and each of those two more.
func (p *Pool) Rouse(width int) {
	if p.Lends() {
		host.Poke(&p.rousing.seat, p.seat())
		p.rousing.next.Store(1)
		p.rousing.end.Store(int32(min(width, p.Cores())))
		p.rouseNext(1)
	}
}

// rousing is the ids that Rouse has yet to see to.
type rousing struct {
	next, end atomic.Int32
	seat      int
}

func (p *Pool) rouseNext(wakes int) {
	r, woke := &p.rousing, false
	for wakes > 0 && r.next.Load() < r.end.Load() && !p.closed.Load() {
		if id := int(r.next.Inc()) - 1; id < len(p.slots) && p.usualSlot(id, host.Peek(&r.seat)).rouse() {
			wakes, woke = wakes-1, true
		}
	}
	if woke {
		host.Expose()
	}
}

// usualSlot gives an id the same worker on every call, and never the seat's.
func (p *Pool) usualSlot(id, seat int) *slot {
	if id == seat {
		id = 0
	}
	return p.slots[id]
}

// search says which slots will do.
type search struct {
	reach int16 // Only those below this,
	seat  int16 // and not this one, which may be -1.
	wake  bool  // Those whose workers sleep, too.
}

// acquireOrAnother takes s or, failing that, another slot, awake if possible.
func (s *slot) acquireOrAnother(want search) (lease, bool) {
	if (want.wake || s.presence.Load() == awake) && s.index != int(want.seat) {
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
	free, words := p.idle.free, (int(want.reach)+groupSize-1)/groupSize
	for i := range words {
		word := (near/groupSize + i) % words
		candidates := bits.RotateLeft16(uint16(free[word].Load()&set[word].Load()), -near)
		for ; candidates != 0; candidates &= candidates - 1 {
			index := groupSize*word + (bits.TrailingZeros16(candidates)+near)%groupSize
			if index >= int(want.reach) || index == int(want.seat) {
				continue
			}
			// A release frees the slot and then reads the bit, so one side sees the other.
			s := p.slots[index]
			free.set(index, false)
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
