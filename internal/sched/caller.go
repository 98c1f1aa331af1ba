package sched

import (
	"time"

	"github.com/spindle/spindle/internal/atomic"
	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
)

// caller is what the scheduler knows of one goroutine. Only that goroutine uses it.
type caller struct {
	scope  *Scope  // What it runs inside, or nil.
	worker *Worker // nil unless it is one.
	places []place // Those that it holds, oldest first.
	lent   int     // How many of them stand-ins may use.

	visits []*Visit // The first depth of them are in use.
	depth  int
	bound  binding
	moved  *Scope // The last scope that Confine made, for reuse.
	yields cost.Yields

	recent recentHelpers
	claim  stake // That of its innermost loop.

	invitedAt time.Duration // When it last invited a guest, or 0 once it has waited since.
	prompt    bool          // It then waited at once, and so will probably run its next job itself.

	id   host.GoroutineID
	uses int
	_    host.Pad
}

var (
	callers host.Map[host.GoroutineID, caller]
	// scopes counts the open ones where it is slow to find out which goroutine is calling.
	scopes atomic.Int64
)

func init() { host.AtStart(callers.Clear) }

// enter returns the calling goroutine's record, which it must leave.
func enter() *caller {
	id := host.Goroutine()
	c := callers.Cached(id)
	if c == nil {
		c = callers.Ensure(id)
	}
	c.id = id
	c.uses++
	return c
}

// leave keeps the record if a later goroutine will get the same ID. There are then no
// more records than the runtime has of its own.
func (c *caller) leave() {
	if c.uses--; c.uses == 0 && !host.ReusesIDs {
		callers.Delete(c.id)
	}
}

func current() *caller {
	id := host.Goroutine()
	if c := callers.Cached(id); c != nil || callers.Lacks(id) {
		return c
	}
	return callers.Load(id)
}

func (c *caller) worksFor(p *Pool) bool {
	return c.worker != nil && c.worker.pool.root() == p || c.scope.serves(p)
}

// nearby is where to start a search for a slot: at the caller's own, if it is a worker.
func nearby() int {
	if !host.QuickIDs { // Finding out would cost far more than it saves.
		return 1
	}
	if c := current(); c != nil && c.worker != nil && c.worker.slot != nil {
		return c.worker.slot.index
	}
	return 1
}

func isIdleWorker() bool {
	c := current()
	return c != nil && c.worker != nil && c.scope == nil
}

// OnWorker reports whether the calling goroutine is one of a pool's own.
func OnWorker() bool {
	c := current()
	return c != nil && c.worker != nil
}
