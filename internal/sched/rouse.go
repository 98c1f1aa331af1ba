package sched

import (
	"time"

	"github.com/spindle/spindle/internal/atomic"
	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
)

// rousing is the widening of a team by workers who are woken without work.
type rousing struct {
	next, end atomic.Int32 // The ids that have yet to be seen to.
	// Peek and poke the rest.
	seat int
	from int           // The team's width before, if it is to be a tree and is not there yet. Otherwise 0.
	at   time.Duration // When the last was woken.
}

// Rouse wakes the usual workers of a team that widens, without giving them work. The
// caller wakes one at most, and each of those two more.
func (p *Pool) Rouse(from, to int) {
	r := &p.rousing
	if to = min(to, p.Cores()); !p.Lends() || p.widening() {
		return
	}
	if host.Poke(&r.seat, p.seat(Inside())); to > cost.Radix {
		host.Poke(&r.at, host.Now())
		host.Poke(&r.from, from)
	}
	r.next.Store(int32(max(from-cost.Radix, 1))) // A look at each of a wide team's own would outlast their spin.
	r.end.Store(int32(to))
	p.rouseNext(1)
}

// widening reports whether some of the workers for a tree are still on their way.
func (p *Pool) widening() bool {
	r := &p.rousing
	if host.Peek(&r.from) == 0 {
		return false
	}
	limit := cost.WideningTime
	if r.next.Load() >= r.end.Load() {
		limit = cost.SpinTime
	}
	if (host.Now() - host.Peek(&r.at)).Abs() < limit {
		return true
	}
	host.Poke(&r.from, 0)
	return false
}

// AtHand is how many workers a team can count on. It takes none of the new ones before all
// have come, since one that is late would hold up all those whom it is to lead.
func (p *Pool) AtHand() int {
	if from := host.Peek(&p.rousing.from); from != 0 && p.widening() {
		return min(p.Awake(), from-1)
	}
	return p.Awake()
}

func (p *Pool) rouseNext(wakes int) {
	r, woke := &p.rousing, false
	for wakes > 0 && r.next.Load() < r.end.Load() && !p.closed.Load() {
		if id := int(r.next.Inc()) - 1; id < len(p.slots) && p.usualSlot(id, host.Peek(&r.seat)).rouse() {
			wakes, woke = wakes-1, true
		}
	}
	if woke {
		host.Poke(&r.at, host.Now())
		host.Expose()
	}
}
