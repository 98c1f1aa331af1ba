package sched

import (
	"slices"

	"github.com/spindle/spindle/internal/atomic"
	"github.com/spindle/spindle/internal/host"

	"github.com/spindle/spindle/internal/cost"
)

// Guest is the worker id with which an offer's work is run.
const Guest = -1

// Offer makes a loop that is short of hands visible, so that workers who come free
// find it without being asked again. The zero value is ready, and can be reused.
type Offer struct {
	made    atomic.Bool
	guests  atomic.Int32 // Those inside the work. It rises only under the pool's lock.
	failure atomic.Pointer[Panic]
	left    Signal

	// The pool's lock guards these.
	work         Work
	scope        *Scope
	priority     Priority
	search       search
	wanted, sent int // Guests not yet sent for, and on their way.
}

// offers is the pool's list of those that have not been ended.
type offers struct {
	demand // Of those that want more guests.
	_      host.Pad
	mu     host.Mutex
	list   []*Offer
}

// Offer asks for so many more guests to run work, from the first reach workers and not
// on the seat. Only a participant of the loop may call it.
func (p *Pool) Offer(o *Offer, work Work, scope *Scope, guests, reach, seat int) {
	p.offers.mu.Lock()
	if !o.made.Swap(true) {
		p.offers.list = append(p.offers.list, o)
		o.scope, o.priority = scope, scope.Priority()
	}
	o.work, o.search = work, search{int16(reach), int16(seat), true}
	p.offers.want(o, min(o.wanted+guests, reach))
	p.offers.mu.Unlock()
	p.dispatch()
}

func (all *offers) want(o *Offer, guests int) {
	if change := min(guests, 1) - min(o.wanted, 1); change != 0 {
		all.add(o.priority, int64(change))
	}
	o.wanted = guests
}

// sendGuests starts workers for the offers of one priority. Each guest sends for more,
// so their number doubles, and nobody pays for many wakes.
func (p *Pool) sendGuests(priority Priority) {
	if p.offers.at(priority) == 0 || !p.Lends() {
		return
	}
	woke := false
	for range 2 {
		if l, ok := p.acquireGuest(priority); ok {
			woke = l.fill(forOffer) || woke
		}
	}
	if woke {
		host.Expose()
	}
	p.hasten()
}

// acquireGuest takes a slot for an offer that wants one, and counts it as sent.
func (p *Pool) acquireGuest(priority Priority) (lease, bool) {
	p.offers.mu.Lock()
	defer p.offers.mu.Unlock()
	for _, o := range p.offers.list {
		if o.wanted == 0 || o.priority != priority {
			continue
		}
		if l, ok := orWant(p, func() (lease, bool) { return p.acquireAny(0, o.search) }); ok {
			p.offers.want(o, o.wanted-1)
			o.sent++
			return l, true
		}
	}
	return lease{}, false
}

// admitGuest returns an offer that has sent for a guest, if one is still open.
func (p *Pool) admitGuest() (*Offer, Work) {
	p.offers.mu.Lock()
	defer p.offers.mu.Unlock()
	for _, o := range p.offers.list {
		if o.sent > 0 {
			o.sent--
			o.guests.Inc()
			return o, o.work
		}
	}
	return nil, nil
}

// visit makes the worker a guest.
func (w *Worker) visit() {
	o, work := w.pool.admitGuest()
	if o == nil {
		return
	}
	var failure *Panic
	defer func() {
		if failure != nil && !o.failure.CompareAndSwap(nil, failure) {
			o.failure.Load().StandFor(failure)
		}
		o.guests.Dec()
		w.wokeAnother = o.left.Notify()
	}()
	w.scope = o.scope
	w.pool.dispatch()
	Catch(func() { work.Run(Guest, 0, 0) }, &failure)
}

// End waits for the offer's guests, admits no more, and returns the panic of one, if
// any. All other participants must have ended.
func (p *Pool) End(o *Offer) *Panic {
	if !o.made.Load() {
		return nil
	}
	for o.made.Load() {
		p.Join(&o.left, cost.SpinTime, func() bool { return o.guests.Load() == 0 })
		p.offers.mu.Lock()
		if o.guests.Load() == 0 {
			p.offers.list = slices.DeleteFunc(p.offers.list, func(other *Offer) bool { return other == o })
			p.offers.want(o, 0)
			o.work, o.scope, o.sent = nil, nil, 0
			o.made.Store(false)
		}
		p.offers.mu.Unlock()
	}
	return o.failure.Swap(nil)
}
