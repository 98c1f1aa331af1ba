package sched

import (
	"github.com/spindle/spindle/internal/host"
)

// Priority orders the work that is ready. It never interrupts a body.
type Priority int8

// The priorities.
const (
	Low Priority = iota - 1
	Regular
	High

	levels = int(High - Low + 1)
)

// Scope is what a body runs inside. The helpers of a loop share its caller's. A nil
// Scope is that of code outside any work, and of the loops that it runs on the default pool.
type Scope struct {
	pool     *Pool
	priority Priority
	visit    *Visit // The innermost, or nil outside any task, launch or recursion.
}

// Inside returns the calling goroutine's scope.
func Inside() *Scope {
	if !host.QuickIDs && scopes.Load() == 0 {
		return nil
	}
	if c := current(); c != nil {
		return c.scope
	}
	return nil
}

// Pool is the pool for calls that name none. The scope must not be nil.
func (s *Scope) Pool() *Pool { return s.pool }

// Priority is that of the work.
func (s *Scope) Priority() Priority {
	if s == nil {
		return Regular
	}
	return s.priority
}

func (s *Scope) innermost() *Visit {
	if s == nil {
		return nil
	}
	return s.visit
}

// Visits yields those that cannot end before the scope's work has, innermost first.
func (s *Scope) Visits(yield func(*Visit) bool) {
	for v := s.innermost(); v != nil && yield(v); {
		v = v.outer
	}
}

// Within reports whether the work is part of the source's, or is being waited for by some of that.
func (s *Scope) Within(source *Source) bool {
	for v := range s.Visits {
		if v.source == source {
			return true
		}
	}
	return false
}

// uses is serves, or else true inside a loop's body or a slot's callable on p.
func (s *Scope) uses(p *Pool) bool { return s != nil && s.pool == p || s.serves(p) }

func (s *Scope) serves(p *Pool) bool {
	for v := range s.Visits {
		if v.scope.pool == p {
			return true
		}
	}
	return false
}

// Confinement is the time for which a goroutine runs inside another pool.
type Confinement struct {
	caller *caller
	outer  *Scope
}

// Confine moves the calling goroutine's scope to p until End, and returns the new one.
func (p *Pool) Confine() (*Scope, Confinement) {
	c := enter()
	inner := &p.scope
	if outer := c.scope; outer.innermost() != nil {
		if want := (Scope{p, outer.priority, outer.visit}); c.moved == nil || *c.moved != want {
			c.moved = &Scope{p, outer.priority, outer.visit}
		}
		inner = c.moved
	}
	return inner, Confinement{c, c.open(inner)}
}

// End restores the scope.
func (k Confinement) End() {
	k.caller.shut(k.outer)
	k.caller.leave()
}

func (c *caller) open(inner *Scope) (outer *Scope) {
	if !host.QuickIDs {
		scopes.Inc()
	}
	outer, c.scope = c.scope, inner
	return outer
}

func (c *caller) shut(outer *Scope) {
	if c.scope = outer; !host.QuickIDs {
		scopes.Dec()
	}
}
