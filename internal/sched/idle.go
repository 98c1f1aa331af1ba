package sched

import "cmp"

// idleSet finds a free slot without a look at each. Loops that get their usual
// slots never write to it.
type idleSet struct {
	// free has every free slot that has been announced, and some that are held: only a
	// search removes those.
	free Bitmap
	// spinning has the workers that do not sleep between jobs at present.
	spinning Bitmap
}

func newIdleSet(size int) idleSet {
	set := idleSet{NewBitmap(size), NewBitmap(size)}
	for i := range size {
		set.free.Set(i, true)
	}
	return set
}

// Awake is the number of workers that are busy or spinning. The count lags the bitmap,
// so it can pass below 0 for a moment.
func (p *Pool) Awake() int { return max(int(p.awake.Load()), 0) }

// MayHaveIdle reports false if no worker is spinning with a free slot, as inside a loop that has them
// all. On a Divisible pool it goes by Awake alone, since a loop that finds none must still make its claim.
func (p *Pool) MayHaveIdle() bool {
	return p.idle.free[0].Load()&p.idle.spinning[0].Load() != 0 || p.Awake() > 0 && p.Divisible()
}

// setSpinning is called by a worker when it wakes and before it sleeps, and by a holder
// that it has left waiting.
func (s *slot) setSpinning(on bool) {
	if changed := s.pool.idle.spinning.Change(s.index, on); changed && on {
		s.pool.awake.Inc()
	} else if changed {
		s.pool.awake.Dec()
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
	spare int16 // Those from here up are nobody's usual ones, so they are tried first. 0 if unknown.
	// contended says that other loops compete, so that leaders try their recent helpers first.
	contended bool
	wake      bool // Those whose workers sleep, too.
}

// acquireOrAnother takes s or, failing that, another slot, awake if possible. The caller must then hasten.
func (s *slot) acquireOrAnother(want search) (l lease, ok bool) {
	if (want.wake || s.pool.idle.spinning.Has(s.index)) && s.index != int(want.seat) {
		l, ok = s.acquire()
	}
	if !ok {
		l, ok = s.pool.acquireAny(cmp.Or(int(want.spare), s.index), want)
	}
	return l, ok
}

func (p *Pool) acquireAny(near int, want search) (lease, bool) {
	l, ok := p.acquireFrom(p.idle.spinning, near, want)
	if !ok && want.wake {
		return p.acquireFrom(p.idle.free, near, want)
	}
	return l, ok
}

// acquireFrom tries the free slots in a set, from near upwards and then round.
func (p *Pool) acquireFrom(set Bitmap, near int, want search) (l lease, ok bool) {
	p.idle.free[:(int(want.reach)+groupSize-1)/groupSize].Find(set, near, func(index int) bool {
		if index >= int(want.reach) || index == int(want.seat) {
			return false
		}
		// A release frees the slot and then reads the bit, so one side sees the other.
		s := p.slots[index]
		p.idle.free.Set(index, false)
		for !ok && s.hold.Load()&1 == 0 {
			l, ok = s.acquire()
		}
		return ok
	})
	return l, ok
}
