package pool

import (
	"math/bits"
	"math/rand/v2"
	"time"
	"unsafe"

	"github.com/spindle/spindle/internal/clock"
	"github.com/spindle/spindle/internal/cpu"
)

// probes is how many other slots Borrow tries when its first choice is taken.
// A constant keeps the cost down on wide pools, and if it misses, few are free.
const probes = 3

// Crew is the help that a pool offers to one call. Any of the call's
// participants may borrow from it.
type Crew struct {
	pool               *Pool
	width, cores, seat int32
}

// Crew returns the help on offer to the calling goroutine. There is none on a
// closed pool, or inside a testing/synctest bubble, which workers cannot enter.
func (p *Pool) Crew() Crew {
	// The first slot that will be filled can travel here while the clock is read.
	cores, seat := p.cores(), p.seat()
	if cores > 1 {
		if first := p.slotFor(1<<(bits.Len(uint(cores-1))-1), seat); first.hold.Load()&1 == 0 {
			cpu.PrepareWrite(unsafe.Pointer(&first.state))
		}
	}
	uptime, bubbled := clock.Uptime()
	if bubbled || p.closed.Load() {
		return Crew{pool: p, width: 1, cores: 1}
	}
	if p.refreshProcs(uptime) {
		cores = p.cores()
	}
	return Crew{p, int32(p.width()), int32(cores), int32(seat)}
}

// Width is the most participants, the caller included.
func (c Crew) Width() int { return int(c.width) }

// Cores is how many of them can run at one instant.
func (c Crew) Cores() int { return int(c.cores) }

// slotFor gives each id from 1 up the same slot on every call, and never the seat.
func (p *Pool) slotFor(id, seat int) *slot {
	if id == seat {
		id = 0
	}
	return p.slots[id]
}

func (c Crew) slotFor(id int) *slot { return c.pool.slotFor(id, int(c.seat)) }

// Borrow tries, without blocking, to put a worker in s for a single Fill, whose
// callable will get the given id, from 1 to below Width. An id gets the same
// worker call after call, if that one is free. [Slot.Wait] gives it back.
//
// worth is the serial time of the work still to be shared. A sleeping worker is
// lent only if that, with other recent requests, pays for waking it.
func (c Crew) Borrow(s *Slot, id int, worth time.Duration) bool {
	s.mustBeEmpty()
	candidate := c.slotFor(id)
	if candidate.hold.Load()&1 != 0 {
		if candidate = c.anyFree(id); candidate == nil {
			return false
		}
	}
	if candidate.resting.Load() && !candidate.worthWaking(worth) {
		return false
	}
	ticket, ok := candidate.acquire()
	if ok {
		s.slot, s.ticket, s.id, s.tenure = candidate, ticket, id, borrowed
	}
	return ok
}

// anyFree looks at a few slots for a free one, awake if possible.
func (c Crew) anyFree(id int) (found *slot) {
	// Workers beyond the cores do not spin, so only ids as high as theirs use them.
	n := int(max(c.cores, min(c.width, int32(id+1))))
	first := 0
	if n > probes+1 {
		first = rand.IntN(n)
	}
	for i := range min(n, probes+1) {
		var s *slot
		if other := (first + i) % n; other != 0 {
			s = c.slotFor(other)
		} else if c.pool.placement == nil && c.pool.backlog.serving.Load() > 0 {
			s = c.pool.slots[c.seat] // The caller may well be a task, and then the seat's CPU is idle.
		}
		if s != nil && s.hold.Load()&1 == 0 {
			if found = s; !s.resting.Load() {
				break
			}
		}
	}
	return found
}
