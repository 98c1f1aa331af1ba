// Package split is the splitter. It runs a callable's units on several workers, as
// package cost plans: alone, in one piece for each participant, or in pieces that
// are claimed and stolen.
package split

import (
	"time"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
)

// Call is one call of a loop. The front end sets Kind, Units and Iterations, and
// Width to the most participants that its user allows.
type Call struct {
	cost.Call
	// Scope, Pool and Counts are those of sched.Locate. Named says that the user chose the
	// pool, so that the bodies must run inside that.
	Scope  *sched.Scope
	Pool   *sched.Pool
	Counts *sched.Counts
	Named  bool
	Code   uintptr // Identifies the body.
	Name   cost.Name
	IDs    int // After Run, every worker id that was used is below this.

	// The rest is set only if the call looks for help or is learnt from.
	work    sched.Work
	site    *cost.Site
	history *cost.History
	plan    cost.Plan
	// wanted is what it adds to the pool's contention, and others what was there before.
	wanted, others int
	searched       time.Duration // For helpers, among other loops.
	quota          cost.Quota    // Its own, or 0 if the pool is not Divisible.
	done           cost.Tally    // What had run when the loop proved heavy.
}

// Run runs all the units of work, of which there must be some. It returns, or goes on
// with the panic of a body, once no body is running.
func (c *Call) Run(work sched.Work) {
	if c.IDs = 1; c.Named && (c.Scope == nil || c.Scope.Pool() != c.Pool) {
		var confinement sched.Confinement
		c.Scope, confinement = c.Pool.Confine()
		defer confinement.End()
	}
	if c.Pool.Watching(c.Name.Text) {
		span := c.Pool.Begin("loop", c.Name.Text)
		defer span.End()
	}
	var failure *sched.Panic
	if !c.try(work, &failure) {
		sched.Deliver(failure.Recovered())
	}
}

// try reports whether the loop returned. All that a brief loop needs is in this file or inlined,
// since each further function costs it 3 ns, and after a sleep each page of code 200.
func (c *Call) try(work sched.Work, failure **sched.Panic) (returned bool) {
	defer func() {
		if !returned {
			*failure = sched.Capture(recover())
		}
	}()
	if c.Units == 1 || c.Width == 1 {
		c.runSerially(work, 0)
		return true
	}
	key := c.Name.Key(c.Code, &c.Call)
	site := key.Cached()
	if site == nil {
		site = key.Site()
	}
	history := site.History()
	wantsHelp := !history.Alone(&c.Call)
	if exposing() || wantsHelp && (c.Pool.MayHaveIdle() || !history.Brief(&c.Call) ||
		!history.TooShortFor(&c.Call, cost.WarmWakeTime) && c.wakesWarmly()) {
		c.share(work, site, history)
	} else {
		c.runAlone(work, site, history, wantsHelp)
	}
	return true
}

// runAlone runs the loop on the caller, unless it proves heavy.
func (c *Call) runAlone(work sched.Work, site *cost.Site, history *cost.History, wantsHelp bool) {
	serial := history.Serial(&c.Call)
	began := host.Now()
	reached, first := runWatched(work, 0, 0, c.Units, history.Watch(&c.Call, 1, serial), began)
	ended := host.Now()
	took := host.Elapsed(began, ended)
	if reached < c.Units || !history.Routine(took, first, serial, c.Counts.Inline.Inc()) || c.searched > cost.Patience {
		ended = c.concludeAlone(work, site, reached, first, took)
	}
	if wantsHelp {
		c.WantedMore(history, 1, began, ended)
	}
}

// runWatched runs units in order until they prove heavy. It returns how far it has come, and
// the time of its first piece, or -1 if there was only one.
func runWatched(work sched.Work, worker, lo, hi int, watch cost.Watch, began time.Duration) (reached int, first time.Duration) {
	first = -1
	for n := watch.First; n > 0 && n < hi-lo; n = watch.Next {
		work.Run(worker, lo, lo+n)
		took := host.Elapsed(began, host.Now())
		if lo += n; first < 0 {
			first = took
		}
		if took > watch.Limit {
			return lo, first
		}
	}
	work.Run(worker, lo, hi)
	return hi, first
}

// WantedMore notes a call that would have gained from more workers, had they been awake.
// Once a dense run of those has paid for it, up to twice as many are woken for the next.
func (c *Call) WantedMore(history *cost.History, hands int, began, ended time.Duration) {
	demand, gain, more := host.Peek(&c.Counts.Demand), time.Duration(0), max(min(2*hands, c.plan.Width), 2)
	if demand.Dense(began) {
		gain = history.Gain(&c.Call, hands, more) * time.Duration(c.quota.Callers())
	}
	if demand = demand.After(gain, began, ended); demand.Saved > cost.WakeTime {
		if price := c.Pool.WakePrice(); demand.Saved > price && history.WakesAhead(&c.Call, price, ended-began) {
			demand.Saved = 0
			c.Pool.Rouse(hands, more, c.quota)
		}
	}
	host.Poke(&c.Counts.Demand, demand)
}

// concludeAlone learns from a call that has run alone or, if it has proved heavy, shares
// the rest. It returns when the loop ended.
func (c *Call) concludeAlone(work sched.Work, site *cost.Site, reached int, first, took time.Duration) (ended time.Duration) {
	c.work, c.site, c.history = work, site, site.History()
	done := cost.Tally{Busy: took, Shortest: took, Units: reached, Pieces: 1}
	if reached < c.Units {
		c.finish(done)
		return host.Now()
	}
	if first >= 0 {
		done.Shortest, done.Pieces = min(first, took), 2
	}
	if ended = host.Now(); c.history.Wants(&c.Call, took, 1, ended) {
		c.learn(&cost.Outcome{Tally: done, Hands: 1, Wall: took}, ended)
	}
	return ended
}

func (c *Call) runSerially(work sched.Work, from int) {
	c.Counts.Inline.Inc()
	work.Run(0, from, c.Units)
}
