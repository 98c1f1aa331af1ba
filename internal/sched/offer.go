package sched

import (
	"github.com/spindle/spindle/internal/atomic"
	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
)

// Guest is the worker id with which an offer's work is run.
const Guest = -1

// Offer makes a loop that is short of hands visible, so that workers who come free
// find it without being asked again. The zero value is ready. It can be reused, but only
// on the same pool, since a worker may still be looking at it.
type Offer struct {
	// Whoever sets made writes work and scope, opens the offer, and posts it in a cell.
	made  atomic.Bool
	work  Work
	scope *Scope
	cell  *atomic.Pointer[Offer]

	// wish has the guests that have not been sent for, and on what terms.
	_    host.Align64
	wish atomic.Uint64
	// inside counts the guests, and has the bit open while more may enter.
	inside  atomic.Int32
	failure atomic.Pointer[Panic]
	left    Signal
}

const open = 1 << 30

// wish is an offer's word of that name.
type wish struct {
	guests   int16
	priority Priority
	search
}

func (w wish) pack() uint64 {
	return uint64(uint16(w.guests)) | uint64(uint8(w.priority))<<16 | uint64(uint16(w.reach))<<32 | uint64(uint16(w.seat))<<48
}

func unpack(word uint64) wish {
	return wish{int16(word), Priority(word >> 16), search{reach: int16(word >> 32), seat: int16(word >> 48), wake: true}}
}

// offers are those that have not been ended.
type offers struct {
	demand // Of those that want more guests.
	_      host.Pad
	cells  []atomic.Pointer[Offer]
	used   atomic.Int32 // No later cell has ever had one.
}

// Offer asks for so many more guests to run work, from the first reach workers and not on
// the seat. Only a participant of the loop may call it.
func (p *Pool) Offer(o *Offer, work Work, scope *Scope, guests, reach, seat int) {
	if !o.made.Load() && !o.made.Swap(true) {
		o.work, o.scope = work, scope
		o.inside.Add(open)
		o.cell = p.offers.post(o)
	}
	p.offers.change(o, func(w wish) wish {
		return wish{int16(min(int(w.guests)+guests, reach)), scope.Priority(), search{reach: int16(reach), seat: int16(seat), wake: true}}
	})
	p.dispatch()
}

// Retract sends for no more guests until the offer is made again, and reports whether any were wanted.
func (p *Pool) Retract(o *Offer) bool {
	return p.offers.change(o, func(wish) wish { return unpack(0) }).guests > 0
}

// post returns nil if the pool has so many offers already that none could expect a guest.
func (all *offers) post(o *Offer) *atomic.Pointer[Offer] {
	for i := range all.cells {
		if cell := &all.cells[i]; cell.Load() == nil && cell.CompareAndSwap(nil, o) {
			for used := all.used.Load(); int(used) <= i && !all.used.CompareAndSwap(used, int32(i+1)); {
				used = all.used.Load()
			}
			return cell
		}
	}
	return nil
}

// change replaces a wish, and returns the old one. The demand is never too low.
func (all *offers) change(o *Offer, to func(wish) wish) wish {
	for {
		word := o.wish.Load()
		old, next := unpack(word), to(unpack(word))
		begins := old.guests == 0 && next.guests > 0
		if begins {
			all.add(next.priority, 1)
		}
		if next == old || o.wish.CompareAndSwap(word, next.pack()) {
			if old.guests > 0 && next.guests == 0 {
				all.add(old.priority, -1)
			}
			return old
		}
		if begins {
			all.add(next.priority, -1)
		}
	}
}

// sendGuests starts workers for the offers of one priority. Each guest sends for more, so
// their number doubles, and nobody pays for many wakes.
func (p *Pool) sendGuests(priority Priority) {
	if p.offers.at(priority) == 0 || !p.Lends() {
		return
	}
	used, woke := max(int(p.offers.used.Load()), 1), false // The first may not be posted yet.
	for i, first, sent := 0, host.IntN(used), 0; i < used && sent < 2; {
		l, ok := p.acquireGuest(p.offers.cells[(first+i)%used].Load(), priority)
		if !ok {
			i++
			continue
		}
		sent++
		woke = l.fill(forOffer) || woke
	}
	if woke {
		host.Expose()
	}
	p.hasten()
}

// acquireGuest takes a slot for an offer, if that wants one.
func (p *Pool) acquireGuest(o *Offer, priority Priority) (lease, bool) {
	if o == nil {
		return lease{}, false
	}
	w := unpack(o.wish.Load())
	if w.guests == 0 || w.priority != priority {
		return lease{}, false
	}
	l, ok := p.orWant(func() (lease, bool) { return p.acquireAny(nearby(), w.search) })
	if ok {
		l.offer = o
		p.offers.change(o, func(w wish) wish {
			w.guests = max(w.guests-1, 0)
			return w
		})
	}
	return l, ok
}

// visit makes the worker a guest, if the offer is still open. It may be so for a later loop.
func (w *Worker) visit(o *Offer) {
	var failure *Panic
	defer func() {
		if failure != nil && !o.failure.CompareAndSwap(nil, failure) {
			o.failure.Load().StandFor(failure)
		}
		w.wokeAnother = o.inside.Dec() == open && o.left.Notify()
	}()
	admitted := o.inside.Inc() > open
	if w.pool.dispatch(); admitted {
		w.scope = o.scope
		Catch(func() { o.work.Run(Guest, 0, 0) }, &failure)
	}
}

// End waits for the offer's guests, admits no more, and returns the panic of one, if
// any. All other participants must have ended.
func (p *Pool) End(o *Offer) *Panic {
	if !o.made.Load() {
		return nil
	}
	for !o.inside.CompareAndSwap(open, 0) {
		p.Join(&o.left, cost.WakingAll(p.Cores()), func() bool { return o.inside.Load() == open })
	}
	if p.Retract(o); o.cell != nil {
		o.cell.Store(nil)
	}
	o.work, o.scope, o.cell = nil, nil, nil
	o.made.Store(false)
	return o.failure.Swap(nil)
}
