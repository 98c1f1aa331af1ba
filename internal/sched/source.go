package sched

import (
	"time"

	"github.com/spindle/spindle/internal/atomic"
	"github.com/spindle/spindle/internal/host"
)

// Server has work for a visitor: it is a group, a graph, a stream or a recursion, or the
// part of one that somebody waits for. For a guest the key is the priority that it came for.
type Server interface {
	// Ready reports whether Serve would probably find work. It must see all that was there
	// before the last Advertise.
	Ready(key int64) bool
	// Serve runs work for as long as there is some and v.Continue allows, and reports whether
	// there was any. It calls v.Found when it has claimed the first. It must not panic.
	Serve(v *Visit, key int64) bool
	// Leave ends a visit.
	Leave(v *Visit)
}

// Source is how a server gets workers. Each priority at which it has work has one worker at
// least that is searching it, on the way to it, or asked for in the pool's list.
type Source struct {
	pool   *Pool
	server Server
	outer  *Visit // What the work runs inside, if that cannot end before it.
	levels [levels]invitation
	seat   int // A slot that its guests leave alone, or -1.
	// waits counts those that have ended. An idle guest then leaves, since the next work may well
	// be another source's, and it would only race the waiter for any here.
	waits   atomic.Int32
	movedAt time.Duration // About when a visitor last found work or finished a turn.
	hands   Signal        // Waiters who hold a place, and would run any of the work.
}

// invitation is a source's wish for guests of one priority.
type invitation struct {
	// searching counts those who will look at the source again, and the listing if there is one.
	searching atomic.Int32
	list      atomic.Pointer[list] // The one that it is in.
	priority  Priority
	source    *Source

	before, after *invitation // In that list.
}

// Init prepares a source. If outer is not nil, the work runs inside it.
func (s *Source) Init(p *Pool, server Server, outer *Scope) {
	s.pool, s.server, s.outer, s.seat = p, server, outer.innermost(), -1
	for i := range s.levels {
		s.levels[i].source, s.levels[i].priority = s, Low+Priority(i)
	}
}

// TakePart says that the calling goroutine works at the source to its end. If it does so
// without a place, a guest in its seat would only compete with it.
func (s *Source) TakePart() {
	if !s.Holds() {
		s.seat = s.pool.seat(nil)
	}
}

// Advertise follows each addition of work. It never blocks or refuses, even after Close, so
// that accepted work can finish. While every worker is busy it only reads.
func (s *Source) Advertise(priority Priority) {
	i := &s.levels[priority-Low]
	if i.searching.Load() == 0 {
		active := &s.pool.root().active
		active.Inc() // First, since others rely on the invitation at once.
		if i.searching.CompareAndSwap(0, 1) {
			i.issue()
			return
		}
		active.Dec()
	}
	if i.pending() {
		s.pool.hasten()
		s.hands.notifyOne()
	}
}

// issue sends for a guest that has been counted as searching. If the caller is about to wait
// and so to run the work itself, it leaves the invitation for an idle worker to find.
func (i *invitation) issue() {
	p, c := i.source.pool, current()
	if c == nil || !c.prompt || !p.postponed.CompareAndSwap(nil, i) {
		if i.deliver(); c != nil {
			c.prompt, c.invitedAt = false, host.Now()
		}
		return
	}
	c.prompt, c.invitedAt = false, host.Now()
	host.Poke(&p.postponedAt, c.invitedAt)
	if s := p.lookout(); s == nil {
		p.hasten()
	} else if s.rouse() {
		host.Expose()
	} else {
		return
	}
	c.invitedAt = host.Now() // A wake takes longer than a prompt wait may.
}

// deliver gives the invitation to a free worker, or else lists it.
func (i *invitation) deliver() {
	p := i.source.pool
	p.Refresh(host.Now())
	if pl, ok := i.source.takePlace(); ok {
		i.sendTo(pl, 1)
	} else {
		p.invitations.add(i)
		p.dispatchTo(i.source.takePlace)
		i.source.hands.notifyOne()
	}
	p.hasten()
}

// pending reports whether the invitation has been issued, and given to nobody.
func (i *invitation) pending() bool {
	return i.list.Load() != nil || i.source.pool.postponed.Load() == i
}

func (i *invitation) sendTo(pl place, rank int16) {
	// A slot's worker outlives its work, so it must not be born in a bubble.
	if pl.lease.slot == nil || !pl.pool.Lends() {
		pl.spare(func(c *caller) { c.serve(pl, i, rank, pl.vacate) })
		return
	}
	pl.lease.id = rank
	if pl.lease.invitation.Store(i); pl.lease.fill(forSource) {
		host.Expose()
	}
}

// sendMore is for a guest that finds more work than it can do, so that their number doubles. They
// form a heap by rank, and try the slot of that number first, so that they do not all search.
func (i *invitation) sendMore(rank int16) {
	p := i.source.pool
	for next := 2 * rank; next < 2*rank+2 && int(next) < p.Width(); next++ {
		pl, ok := place{pool: p}, false
		if int(next) != p.seat(nil) && int(next) != i.source.seat {
			pl.lease, ok = p.slots[next].acquire()
		}
		if !ok {
			if pl, ok = i.source.takePlace(); !ok {
				return
			}
		}
		p.root().active.Inc()
		i.searching.Inc()
		i.sendTo(pl, next)
		p.hasten()
	}
}

func (i *invitation) stopSearching() {
	i.searching.Dec()
	i.review()
}

// review is the duty of whoever has stopped searching, or has taken work uninvited.
func (i *invitation) review() {
	s, key := i.source, int64(i.priority)
	if i.pending() && !s.server.Ready(key) && (s.pool.postponed.CompareAndSwap(i, nil) || s.pool.invitations.remove(i)) {
		i.searching.Dec()
		defer s.pool.root().active.Dec()
	}
	if s.server.Ready(key) {
		s.Advertise(i.priority)
	}
}

// Rally wakes a waiter for work that no guest would do.
func (s *Source) Rally() { s.hands.notifyOne() }

// Review withdraws the invitations that there is no work for any more.
func (s *Source) Review() {
	if s.levels[0].searching.Load()|s.levels[1].searching.Load()|s.levels[2].searching.Load() == 0 {
		return
	}
	for i := range s.levels {
		if i := &s.levels[i]; i.searching.Load() != 0 && i.pending() {
			i.review()
		}
	}
}
