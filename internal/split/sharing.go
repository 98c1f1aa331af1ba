package split

import (
	"time"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
)

// share runs the loop with whatever help there is.
func (c *Call) share(work sched.Work, site *cost.Site, history *cost.History) {
	c.work, c.site, c.history = work, site, history
	var team sched.Team
	if !c.consultPool(&team) {
		c.runSerially(work, 0)
		return
	}
	if history.Plan(&c.Call, &c.plan); exposing() {
		c.plan.Width = max(c.plan.Width, exposedUnits)
	}
	if c.Pool.Divisible() {
		c.runAmongOthers(&team)
	} else {
		c.runPlan(&team)
	}
}

// runAmongOthers is runPlan for a pool on which a loop takes only its quota if others want workers too.
func (c *Call) runAmongOthers(team *sched.Team) {
	c.wanted = c.plan.Wanted(&c.Call)
	nested := team.Contend(c.wanted)
	defer team.Withdraw()
	if c.others = c.Pool.Contention() - c.wanted; nested {
		c.others = max(c.others, 1) // It is not alone, though it may be the first to start.
	}
	c.quota = c.history.Narrow(&c.Call, &c.plan, c.others, c.Pool.Width())
	c.runPlan(team)
}

// finish runs the rest of a loop that has proved heavy.
func (c *Call) finish(done cost.Tally) {
	var team sched.Team
	if !c.consultPool(&team) {
		c.runSerially(c.work, done.Units)
		return
	}
	done.Longest = done.Busy
	c.done, c.plan = done, cost.Replan(&c.Call, done)
	c.runPlan(&team)
}

// consultPool completes the description of the call, and reports whether there can be any help.
func (c *Call) consultPool(team *sched.Team) bool {
	p := c.Pool
	team.Prepare(p, c.Scope)
	c.WakePrice = cost.WakeTime
	if p.Cores() == 1 || !c.history.Brief(&c.Call) {
		p.Refresh(host.Now())
		c.WakePrice = c.wakePrice()
	} else if !c.history.TooShortFor(&c.Call, cost.WarmWakeTime) && c.wakesWarmly() {
		c.WakePrice = cost.WarmWakeTime
	}
	c.Width, c.Cores = min(c.Width, p.Width()), p.Cores()
	return c.Width > 1 && p.Lends()
}

// wakesWarmly reports whether a wake would be needed, and be quick, as this loop follows the last so soon.
func (c *Call) wakesWarmly() bool {
	return c.Pool.Awake() == 0 && c.Pool.WakePrice() == cost.WakeTime && host.Peek(&c.Counts.Demand).Warm(host.Now())
}

// wakePrice lets this call wake workers at the lowest price, if earlier ones have saved up a raised one.
func (c *Call) wakePrice() time.Duration {
	price := c.Pool.WakePrice()
	if saved := &c.Counts.Demand.Saved; price > cost.WakeTime && host.Peek(saved) > price {
		host.Poke(saved, 0)
		return cost.WakeTime
	}
	return price
}

func (c *Call) runPlan(team *sched.Team) {
	awake := c.Pool.Awake()
	var began time.Duration
	if c.wanted > 0 && c.Cores > cost.Radix { // Among fewer, a search costs nothing.
		if awake = team.Available(c.quota); c.quota < 1 {
			began = host.Now()
		}
	}
	team.Forecast = c.plan.Work
	width, wake := c.plan.Recruits(awake)
	resumed := c.done.Units > 0 || exposing()
	if slots := min(c.Width, c.Cores, c.Units); c.Kind == cost.Fixed && width >= slots && slots > 1 && !resumed {
		c.runFixed(team, slots)
		return
	}
	hands, own := team.Recruit(width, c.reach(), wake)
	if began != 0 {
		c.searched = host.Elapsed(began, host.Now())
	}
	switch {
	case resumed || c.plan.Cuts(hands, awake+1, hands < c.plan.Width && c.Pool.FillsEveryP()):
		c.runCut(team, hands, own)
	case hands == 1:
		c.runAlone(c.work, c.site, c.history, true)
		return
	default:
		c.runUncut(team, hands, own)
	}
	if hands > 1 {
		team.Pace(c.Counts)
	}
	if demand := &c.Counts.Demand; team.Woke && c.WakePrice == cost.WarmWakeTime {
		host.Poke(demand, host.Peek(demand).After(0, team.Began, team.Ended))
	} else if !team.Woke && hands < c.plan.Width {
		c.WantedMore(c.history, hands, team.Began, team.Ended)
	}
}

// runUncut gives each of so many hands one part.
func (c *Call) runUncut(team *sched.Team, hands, own int) {
	var parts *cost.Parts
	if hands > 2 {
		parts = c.site.Parts(c.history, &c.Call, hands)
	}
	if parts != nil || c.plan.Watches(&c.Call, hands) {
		c.runInParts(team, parts, hands, own)
		return
	}
	team.Run(c.inSpans(c.work), 0, c.history.Kept(c.Units, own, hands), c.Units)
	c.learnWhole(team, nil, hands)
}

// reach is how many of the pool's workers may take part.
func (c *Call) reach() int {
	if !c.history.Known() {
		return c.Pool.Width()
	}
	return cost.Reach(c.plan.Work, c.Cores, c.Pool.Width())
}

// learnWhole follows a call in which each participant has run its own part.
func (c *Call) learnWhole(team *sched.Team, parts *cost.Parts, hands int) {
	c.IDs = hands
	c.Counts.Shared.Inc()
	own := max(team.Ended-team.Began, 1)
	due := c.history.Wants(&c.Call, team.Busy, hands, team.Ended)
	if !due && !team.Stalled && !cost.Lopsided(own, team.Busy, hands) {
		return
	}
	now := host.Now()
	o := cost.Outcome{
		Busy: team.Busy, Shortest: team.Busy / time.Duration(hands), Units: c.Units, Pieces: hands,
		Hands: hands, Wall: host.Elapsed(team.Began, now), Woke: team.Woke, TookBack: team.TookBack, Stalled: !due,
	}
	if parts != nil {
		parts.Learn(c.history, &c.Call, &o)
	} else if hands == 2 && !team.TookBack {
		o.Own, o.Shortest = own, min(o.Shortest, own)
	}
	if team.Waited {
		o.Waited = host.Elapsed(team.Ended, now)
	}
	c.learn(&o, now)
}

func (c *Call) learn(o *cost.Outcome, now time.Duration) {
	if c.wanted > 0 {
		o.Wanted, o.Before, o.After, o.Searched = c.wanted, c.others, c.Pool.Contention()-c.wanted, c.searched
	}
	c.site.Store(c.history.After(&c.Call, o, now))
}
