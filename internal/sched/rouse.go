package sched

import (
	"time"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
)

// rousing is some worker ids that should be awake for loops to come: those from first to end, in steps of
// 1<<halvings. Whoever is woken takes the rest along, since hundreds would wait their turns at a shared count.
type rousing struct{ first, end, halvings, seat int16 }

// Rouse wakes enough workers for a loop that had so many hands, and that quota of the pool, to have
// more. It gives them no work. The caller wakes one at most, and each of those two more.
func (p *Pool) Rouse(hands, more int, quota cost.Quota) {
	if !p.Lends() {
		return
	}
	scope := Inside()
	seat := p.seat(scope)
	if seat < 0 {
		seat = scope.visit.index()
	}
	callers, spinning, seated := quota.Callers(), p.idle.spinning, 0
	if seat < p.Cores() && !spinning.Has(seat) {
		seated = 1 // Its worker sleeps for good reason.
	}
	// Those who are awake and have not helped are busy with something else.
	width := min(max(more*callers, p.Awake()+seated+more-hands), p.Cores())
	if callers > 1 && !callersAreWorkers() {
		width = max(width-(callers-1), 0) // The others need their Ps.
	}
	// All the loops on a full pool come here, so they write nothing and do not look at each worker.
	if seat < width && spinning.Count(width)+seated == width {
		return
	}
	if p.rouseFirst(rousing{first: 1, end: int16(width), seat: int16(seat)}) {
		host.Poke(&p.rousedAt, host.Now())
		host.Expose()
	}
}

// widening reports whether workers are on their way who may be of no use without those awake.
func (p *Pool) widening(now time.Duration) bool {
	return !host.Due(host.Peek(&p.rousedAt), cost.WakingAll(p.Cores())-cost.SpinTime, now)
}

// rouseFirst wakes the first who sleeps, and reports whether there was one.
func (p *Pool) rouseFirst(r rousing) bool {
	for r.first < r.end && !p.closed.Load() {
		s := p.usualSlot(int(r.first), int(r.seat))
		if r.first += 1 << r.halvings; p.idle.spinning.Has(s.index) || s.presence.Load() == awake {
			continue
		}
		if host.Poke(&s.rousing, r); s.wake() {
			return true
		}
		host.Poke(&s.rousing, rousing{})
	}
	return false
}

// rouseOthers splits the rest between two. Taking every other id wakes the low ones first, as loops need them.
func (s *slot) rouseOthers() {
	r := host.Peek(&s.rousing)
	if r.first >= r.end {
		return
	}
	host.Poke(&s.rousing, rousing{})
	step := int16(1) << r.halvings
	r.halvings++
	woke := s.pool.rouseFirst(r)
	if r.first += step; s.pool.rouseFirst(r) || woke {
		host.Expose()
	}
}
