package sched

import (
	"cmp"
	"context"
	"time"

	"github.com/spindle/spindle/internal/atomic"
	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
)

// maxDepth is how many visits a goroutine runs on top of each other. Beyond that a
// new goroutine carries on, so that no stack outgrows its limit.
const maxDepth = 1000

// Goal is what a waiter waits for. As a Server it has only the work that leads there.
type Goal interface {
	Server
	Reached(key int64) bool
	// Signal is notified, or told to Reach the key, once the goal is reached.
	Signal() *Signal
}

// Wait describes a wait for some of a source's work.
type Wait struct {
	Goal Goal
	Key  int64
	// Whole says that the waiter runs whatever a guest of that Priority would. Otherwise the
	// Signal must be notified too when there is work for the waiter.
	Whole    bool
	Priority Priority
	// Inline lets the caller run work although it cannot return meanwhile if its context ends.
	Inline bool
}

// Await returns once the goal is reached, or ctx is done. The waiter runs the work that it
// waits for, if it holds a place in the pool or can take a free one. Only when there is none
// of that does it sleep, and let a stand-in have its place. It reports whether it ran any.
func (s *Source) Await(ctx context.Context, w Wait) (worked bool, err error) {
	c := enter()
	prompt := c.prompt
	if c.invitedAt != 0 {
		prompt, c.prompt, c.invitedAt = !host.Due(c.invitedAt, cost.Patience, host.Now()), false, 0
	}
	defer func() {
		c.prompt, c.invitedAt = prompt && c.invitedAt == 0 && (worked || ctx.Done() == nil), 0
		if w.Whole || c.prompt {
			s.waits.Inc()
		}
		c.leave()
	}()
	a := awaiting{source: s, caller: c, ctx: ctx, Wait: w}
	for stalled := false; !a.reached(); {
		if err := cmp.Or(a.err, ctx.Err()); err != nil {
			s.Review() // It may have been woken to work.
			return worked, err
		}
		tried, found := a.try(stalled)
		if worked = worked || found; found || a.reached() {
			stalled = false
			continue
		}
		stalled = a.rest(!tried)
	}
	s.Review()
	return worked, nil
}

type awaiting struct {
	source *Source
	caller *caller
	ctx    context.Context
	err    error // Says that the goal can never be reached.
	Wait
}

func (a *awaiting) reached() bool { return a.Goal.Reached(a.Key) }
func (a *awaiting) ready() bool   { return a.Goal.Ready(a.Key) }

// Holds reports whether the calling goroutine has a place in the source's pool.
func (s *Source) Holds() bool {
	c := current()
	if c == nil {
		return false
	}
	_, ok := c.placeIn(s.pool)
	return ok
}

// try runs what work there is. If the pool has stalled, all its workers may be blocked on a
// lock that this waiter holds, so then it works even without a free place.
func (a *awaiting) try(stalled bool) (tried, found bool) {
	c, p := a.caller, a.source.pool
	direct := (a.Inline || a.ctx.Done() == nil) && c.depth < maxDepth
	searches := direct && a.Whole && !stalled // It takes its place before more work makes a guest take that.
	if !searches && !a.ready() || p.parent != nil && !host.InBubble() {
		return false, false
	}
	pl, held := c.placeIn(p)
	switch {
	case held && direct:
		return true, a.visit(pl, false, false)
	case held:
		a.delegate()
		return true, true
	case !direct && !stalled: // A guest is as good as a delegate.
		return false, false
	}
	var replaces *Source
	if a.Whole { // Any other waiter would keep the rest of the work from running.
		replaces = a.source
	}
	pl, free := p.takeSeat(replaces)
	if !free {
		if !stalled {
			return false, false
		}
		pl = place{pool: p}
		p.loans.Dec()
	}
	c.occupy(pl)
	p.root().active.Inc()
	defer func() {
		c.giveUp()
		pl.vacate()
		p.hasten()
		p.root().active.Dec()
	}()
	if !direct {
		p.hasten()
		a.delegate()
		return true, true
	}
	return true, a.visit(pl, true, free)
}

func (a *awaiting) visit(pl place, counted, yielding bool) bool {
	v, outer := a.caller.begin(pl, a.source)
	defer v.end(a.Goal, outer)
	if v.counted, v.yielding, v.ctx = counted, yielding, a.ctx; a.Whole {
		v.invitation = &a.source.levels[a.Priority-Low]
	}
	found := v.run(a.Goal, a.Key, cost.SpinTime/2, a.reached)
	a.err, v.err = v.err, nil
	return found
}

// errand is a visit that a new goroutine makes in a waiter's place.
type errand struct {
	awaiting
	scope *Scope

	// settled is set by the first of the two to go. The other then accounts for the place.
	settled atomic.Bool
	ended   Signal
}

// delegate has the work run by another goroutine, so that the waiter can return at any time.
func (a *awaiting) delegate() {
	p, e := a.source.pool, &errand{awaiting: *a}
	// A waiter that may leave cannot share its scope, which ends with it.
	if e.scope = a.caller.scope; a.ctx.Done() != nil {
		e.scope = &Scope{pool: p.root(), priority: e.scope.Priority()}
	}
	for _, pl := range a.caller.places[a.caller.lent:] {
		if pl.pool != p {
			pl.pool.lend()
			defer pl.pool.loans.Dec()
		}
	}
	p.root().active.Inc()
	host.Go(0, func() { p.standIn(len(p.slots), place{pool: p}, e.run) })
	for !e.settled.Load() && a.ctx.Err() == nil {
		p.sleep(a.ctx, nap{idle: true, keepsPlace: true, on: [2]alarm{{signal: &e.ended}}}, e.settled.Load)
	}
	if !e.settled.Swap(true) {
		p.loans.Dec()
	} else {
		a.err = e.err
	}
}

func (e *errand) run(w *Worker) {
	p := e.source.pool
	defer func() {
		if e.settled.Swap(true) {
			p.lend()
		}
		e.ended.Notify()
		p.root().active.Dec()
	}()
	e.caller, w.scope = w.caller, e.scope
	e.visit(place{pool: p}, true, false)
}

// rest waits until the goal is reached or there is work for the waiter, or else reports
// that the pool has stalled.
func (a *awaiting) rest(spin bool) (stalled bool) {
	p := a.source.pool
	p.hasten()
	n := nap{idle: true, on: [2]alarm{{signal: a.Goal.Signal(), key: a.Key}}}
	_, held := a.caller.placeIn(p)
	done := func() bool { return a.reached() || held && a.ready() }
	if spin && p.linger(done, a.ready) {
		return false
	}
	if held && a.Whole {
		n.on[1].signal = &a.source.hands
	}
	if n.limit = a.keepsPlaceFor(held); n.limit > 0 {
		n.keepsPlace = true
		p.sleep(a.ctx, n, done)
		return false
	}
	if !held && p.parent == nil {
		n.limit = cost.StallTime << min(max(-p.loans.Load(), 0), 16)
	}
	return p.sleep(a.ctx, n, done) && host.Due(host.Peek(&p.movedAt), n.limit, host.Now())
}

// keepsPlaceFor is how long the waiter should sleep before it has a stand-in. That one might only
// start another task that waits in the same queue. So once there are many, there are no more while that queue moves.
func (a *awaiting) keepsPlaceFor(held bool) time.Duration {
	c, s := a.caller, a.source
	if c.lent == len(c.places) || s.pool.parent != nil {
		return 0
	}
	if own := c.places[len(c.places)-1].pool; int(own.spares.Load()) < 2*own.Width() {
		return 0
	}
	movedAt := &s.movedAt
	if !held && a.ready() { // It lacks only a place in another pool.
		movedAt = &s.pool.movedAt
	} else if !a.Whole { // It may be waiting for a promise, whatever else moves.
		return 0
	}
	return max(patience-(host.Now()-host.Peek(movedAt)).Abs(), 0)
}

// Rest sleeps until s is notified or ctx is done, but at most for the limit, and not if done reports true.
// It runs nothing.
func (p *Pool) Rest(ctx context.Context, s *Signal, limit time.Duration, done func() bool) {
	p.sleep(ctx, nap{idle: true, limit: limit, on: [2]alarm{{signal: s}}}, done)
}
