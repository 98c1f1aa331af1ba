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
	Pool *sched.Pool
	// Scope is what the caller runs inside. Named says that the user chose the pool, so
	// that the bodies must run inside that.
	Scope *sched.Scope
	Named bool
	Code  uintptr // Identifies the body.
	Name  string
	IDs   int // After Run, every worker id that was used is below this.

	work    sched.Work
	counts  *sched.Counts
	site    *cost.Site
	history *cost.History
	plan    cost.Plan
	done    cost.Tally // What ran alone before the loop proved heavy.
}

// Run runs all the units of work, of which there must be some. It returns, or goes on
// with the panic of a body, once no body is running.
func (c *Call) Run(work sched.Work) {
	c.work, c.counts, c.IDs = work, c.Pool.Counts(), 1
	var failure *sched.Panic
	switch {
	case c.Named && (c.Scope == nil || c.Scope.Pool() != c.Pool):
		sched.Catch(c.runConfined, &failure)
	case c.Pool.Watching(c.Name):
		sched.Catch(c.runInSpan, &failure)
	default:
		sched.Catch(c.run, &failure)
	}
	sched.Deliver(failure)
}

func (c *Call) runConfined() {
	scope, confinement := c.Pool.Confine()
	defer confinement.End()
	if c.Scope = scope; c.Pool.Watching(c.Name) {
		c.runInSpan()
	} else {
		c.run()
	}
}

func (c *Call) run() {
	if c.Units == 1 || c.Width == 1 {
		c.runSerially()
		return
	}
	c.site = cost.SiteOf(c.Code, c.Name, &c.Call)
	if c.history = c.site.History(); c.history.Alone(&c.Call) && !exposing() {
		c.runAlone()
		return
	}
	// This is what the plan would come to, and after a sleep each page that it touches costs 200 ns.
	if c.Pool.Awake() == 0 && c.history.Brief(&c.Call) && !exposing() {
		began, ended := c.runAlone()
		c.wantedMore(1, began, ended)
		return
	}
	c.planAndRun()
}

func (c *Call) planAndRun() {
	var team sched.Team
	if !c.consultPool(&team) {
		c.runSerially()
		return
	}
	if c.history.Plan(&c.Call, &c.plan); exposing() {
		c.plan.Width = max(c.plan.Width, exposedUnits)
	}
	c.runShared(&team)
}

// consultPool completes the description of the call, and reports whether there can be any help.
func (c *Call) consultPool(team *sched.Team) bool {
	p := c.Pool
	team.Prepare(p, c.Scope)
	if p.Cores() == 1 || !c.history.Brief(&c.Call) {
		p.Refresh(host.Now())
	}
	c.Width, c.Cores, c.WakePrice = min(c.Width, p.Width()), p.Cores(), p.WakePrice()
	return c.Width > 1 && p.Lends()
}

func (c *Call) runSerially() {
	c.counts.Inline.Inc()
	c.work.Run(0, 0, c.Units)
}

// runAlone runs the loop on the caller, and looks at the clock early on, in case
// the body has turned heavy. It returns when the loop began and ended.
func (c *Call) runAlone() (began, ended time.Duration) {
	n, next, limit := c.history.Watch(&c.Call)
	done, pieces, first := 0, 1, time.Hour
	began = host.Now()
	for ; n > 0 && n < c.Units-done; n = next {
		c.work.Run(0, done, done+n)
		took := host.Now() - began
		if done += n; pieces == 1 {
			first = took
		}
		if took > limit && c.shareRest(cost.Tally{Busy: took, Shortest: first, Units: done, Pieces: pieces}) {
			return began, host.Now()
		}
		pieces++
	}
	c.work.Run(0, done, c.Units)
	ended = host.Now()
	if took := host.Elapsed(began, ended); c.history.WantsAlone(&c.Call, took, c.counts.Inline.Inc(), ended) {
		tally := cost.Tally{Busy: took, Shortest: min(max(first, 0), took), Units: c.Units, Pieces: pieces}
		c.learn(&cost.Outcome{Tally: tally, Hands: 1, Wall: took}, ended)
	}
	return began, ended
}

// shareRest finishes a loop that has proved heavy, and reports false if there can be no help.
func (c *Call) shareRest(done cost.Tally) bool {
	var team sched.Team
	if !c.consultPool(&team) {
		return false
	}
	c.done, c.plan = done, cost.Replan(&c.Call, done)
	c.runShared(&team)
	return true
}

// runShared runs the loop with whatever help there is.
func (c *Call) runShared(team *sched.Team) {
	awake := c.Pool.AtHand()
	width, wake := c.plan.Recruits(awake)
	if slots := min(c.Width, c.Cores, c.Units); c.Kind == cost.Fixed && width >= slots && slots > 1 && c.done.Units == 0 && !exposing() {
		c.runFixed(team, slots)
		return
	}
	hands, own := team.Recruit(width, c.reach(), wake)
	switch {
	case c.plan.Cuts(hands, awake+1) || c.done.Units > 0 || exposing():
		c.runCut(team, hands, own)
	case hands > 1:
		c.runWhole(team, hands, own)
	default:
		team.Began, team.Ended = c.runAlone()
	}
	if hands > 1 {
		team.Pace(c.counts)
	}
	if !team.Woke && width < c.plan.Width {
		c.wantedMore(width, team.Began, team.Ended)
	}
}

// wantedMore notes a call that would have gained from more workers, had they been awake.
// Once a dense run of those has paid for it, twice as many are woken for the next.
func (c *Call) wantedMore(hands int, began, ended time.Duration) {
	demand := host.Peek(&c.counts.Demand).After(c.history.Gain(&c.Call, hands), began, ended)
	if demand.Saved > cost.WakeTime && demand.Saved > c.Pool.WakePrice() {
		demand.Saved = 0
		c.Pool.Rouse(hands, min(2*hands, c.Width, c.Units))
	}
	host.Poke(&c.counts.Demand, demand)
}

// reach is how many of the pool's workers may take part.
func (c *Call) reach() int {
	if !c.history.Known() {
		return c.Pool.Width()
	}
	return cost.Reach(c.plan.Work, c.Cores, c.Pool.Width())
}

// runWhole gives each participant one piece.
func (c *Call) runWhole(team *sched.Team, hands, own int) {
	team.Run(c.watched(c.work), 0, c.history.Kept(c.Units, own, hands), c.Units)
	c.learnWhole(team, hands)
}

func (c *Call) learnWhole(team *sched.Team, hands int) {
	c.IDs = hands
	c.counts.Shared.Inc()
	if !team.Stalled && !c.history.Wants(&c.Call, team.Busy, hands, team.Ended) {
		return
	}
	now := host.Now()
	o := cost.Outcome{Hands: hands, Wall: host.Elapsed(team.Began, now), Late: team.Woke || team.TookBack}
	o.Tally = cost.Tally{Busy: team.Busy, Shortest: team.Busy / time.Duration(hands), Units: c.Units, Pieces: hands}
	if !team.TookBack && (!team.Woke || hands == 2) { // Several wakes would teach a split that suits no other call.
		o.Own = host.Elapsed(team.Began, team.Ended)
	}
	if team.Waited {
		o.Waited = host.Elapsed(team.Ended, now)
	}
	c.learn(&o, now)
}

func (c *Call) learn(o *cost.Outcome, now time.Duration) {
	c.site.Store(c.history.After(&c.Call, o, now))
}

func (c *Call) runInSpan() {
	defer c.Pool.Begin("loop", c.Name).End()
	c.run()
}

// watched gives each helper's part a span of its own, if anybody is looking.
func (c *Call) watched(work sched.Work) sched.Work {
	if c.Pool.Watching(c.Name) {
		return &spanned{work, c.Pool, c.Name}
	}
	return work
}

type spanned struct {
	work sched.Work
	pool *sched.Pool
	name string
}

func (s *spanned) Run(worker, lo, hi int) {
	if worker != 0 {
		defer s.pool.Begin("loop", s.name).End()
	}
	s.work.Run(worker, lo, hi)
}
