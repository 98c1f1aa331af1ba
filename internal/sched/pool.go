// Package sched is the scheduler: slots and their workers, finding an idle one, sending
// workers to the sources of tasks and launches, and the one way to spin, sleep and wake. docs/protocol.md
// explains why nothing hangs, and internal/model checks it.
package sched

import (
	"fmt"
	"runtime"
	"slices"
	"time"
	"unsafe"

	"github.com/spindle/spindle/internal/atomic"

	"github.com/spindle/spindle/affinity"
	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
)

// MaxWorkers is the largest size of a pool.
const MaxWorkers = 4096

// Pool is a set of workers.
type Pool struct {
	// slots has one entry more than a loop needs. The odd one, the seat, stands
	// for the caller's CPU, and runs a source's work when there is no caller.
	slots []*slot
	joins []struct { // By slot, each with its own line.
		Signal
		_ [host.LineSize - unsafe.Sizeof(Signal{})]byte
	}
	idle       idleSet
	contention contention
	placement  *placement // nil unless pinned.
	meter
	parent  *Pool // Set in a stand-in made by Local.
	elastic bool  // The width follows GOMAXPROCS.
	closed  atomic.Bool
	scope   Scope        // Of the loops that name the pool.
	procs   atomic.Int32 // GOMAXPROCS, which takes a lock to read.
	procsAt time.Duration

	_         host.Pad     // Every participant reads the above, so it is seldom written.
	awake     atomic.Int32 // See Awake.
	wakePrice cost.Price
	rousedAt  time.Duration
	_         host.Pad
	// wanted is set when an invitation or an offer found no place. The next release sees to it.
	wanted  atomic.Bool
	_       host.Pad
	records host.Pool
	_       host.Pad
	loans   atomic.Int32  // Places on offer from blocked goroutines, or below 0, owed to them.
	spares  atomic.Int32  // Goroutines that serve without being a slot's worker.
	movedAt time.Duration // The latest of its sources'.
	_       host.Pad
	// active counts the invitations that have been issued, and the visits that are not asleep.
	active atomic.Int32
	_      host.Pad
	// postponed is an invitation whose issuer will probably withdraw it in a moment.
	postponed   atomic.Pointer[invitation]
	postponedAt time.Duration
	_           host.Pad
	offers      offers
	invitations invitations
}

// New returns a pool of the given size or, if that is 0, one that follows
// GOMAXPROCS. It is pinned unless policy is nil.
func New(size int, policy *affinity.Policy) (*Pool, error) {
	elastic := size == 0
	if elastic {
		size = min(max(host.CPUs(), host.Procs()), MaxWorkers)
	}
	if policy == nil {
		return newPool(size, elastic), nil
	}
	placement, err := choose(*policy, size, elastic)
	if err != nil {
		return nil, fmt.Errorf("pool: cannot pin workers: %w", err)
	}
	p := newPool(len(placement.cpus), elastic)
	p.placement = placement
	runtime.AddCleanup(p, func(vacate func()) { vacate() }, placement.vacate)
	return p, nil
}

func newPool(size int, elastic bool) *Pool {
	p := &Pool{slots: make([]*slot, size), idle: newIdleSet(size), meter: newMeter(size), elastic: elastic}
	p.procs.Store(int32(host.Procs()))
	p.joins = slices.Grow(p.joins, size)[:size]
	p.offers.cells = make([]atomic.Pointer[Offer], 4*size)
	p.invitations, p.contention, p.scope = newInvitations(size), newContention(size), Scope{pool: p}
	for i := range p.slots {
		p.slots[i] = newSlot(p, i)
	}
	return p
}

// Size never changes, and every worker id is below it.
func (p *Pool) Size() int { return len(p.slots) }

// Records keeps the splitter's, since each has an Offer.
func (p *Pool) Records() *host.Pool { return &p.records }

// Pinned reports whether the workers are bound to CPUs.
func (p *Pool) Pinned() bool { return p.placement != nil }

// Refresh reads GOMAXPROCS again if that is due, and reports whether it has changed.
func (p *Pool) Refresh(now time.Duration) bool {
	if !host.Due(host.Peek(&p.procsAt), cost.ProcsLifetime, now) {
		return false
	}
	host.Poke(&p.procsAt, now)
	procs := int32(host.Procs())
	return p.procs.Load() != procs && p.procs.Swap(procs) != procs
}

// Width is the most participants that work should have now.
func (p *Pool) Width() int {
	if p.elastic {
		return p.Cores()
	}
	return len(p.slots)
}

// Cores is the most participants that can run at one instant.
func (p *Pool) Cores() int {
	n := min(len(p.slots), int(p.procs.Load()))
	if p.placement != nil {
		n = min(n, p.placement.distinct)
	}
	return n
}

// Lends reports whether the caller may have workers: not from a closed pool, nor
// inside a testing/synctest bubble, which they cannot enter.
func (p *Pool) Lends() bool { return !p.closed.Load() && !host.InBubble() }

// WakePrice is the time that a wake must save.
func (p *Pool) WakePrice() time.Duration {
	if !host.Peek(&p.wakePrice).Raised() {
		return cost.WakeTime
	}
	return p.raisedWakePrice()
}

func (p *Pool) raisedWakePrice() time.Duration {
	price := host.Peek(&p.wakePrice).At(host.Now())
	if price == cost.WakeTime {
		host.Poke(&p.wakePrice, cost.Price{})
	}
	return price
}

// Close ends the workers. It waits for the sources' work that can run, unless that is
// the caller, but not for loops under way.
func (p *Pool) Close() {
	p.closed.Store(true)
	for _, s := range p.slots {
		s.nudge()
	}
	if c := current(); c == nil || !c.worksFor(p) {
		Block(func() { poll(func() bool { return !p.quiet() }, func() bool { return true }) })
	}
	if p.placement != nil {
		p.placement.vacate()
	}
}

// quiet reports whether the only workers left are inside somebody's loop.
func (p *Pool) quiet() bool {
	for _, s := range p.slots {
		if s.goroutines.Load() > 0 && !s.running() {
			return false
		}
	}
	return p.active.Load() <= 0
}

// Closed reports whether Close has been called.
func (p *Pool) Closed() bool { return p.root().closed.Load() }

// Refuses reports whether new work is refused. Work that has named no pool is part of
// what it was started inside, which may finish.
func (p *Pool) Refuses(named bool) bool { return p.Closed() && (named || !Inside().uses(p.root())) }

func (p *Pool) root() *Pool {
	if p.parent != nil {
		return p.parent
	}
	return p
}

// InBubble reports whether the pool is a stand-in that belongs to a testing/synctest bubble.
func (p *Pool) InBubble() bool { return p.parent != nil }

// Local returns the pool that a new source should use. That is p,
// except inside a testing/synctest bubble, where it is a stand-in of the same
// width whose goroutines belong to the bubble and never idle.
func (p *Pool) Local() *Pool {
	if p.parent != nil || !host.InBubble() {
		return p
	}
	local := newPool(len(p.slots), p.elastic)
	local.stripes, local.parent = p.stripes, p
	local.closed.Store(true)
	return local
}
