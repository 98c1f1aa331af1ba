package parallel

import (
	"math/rand/v2"
	"time"

	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/clock"
	"github.com/spindle/spindle/internal/history"
	"github.com/spindle/spindle/internal/meter"
	"github.com/spindle/spindle/internal/race"
	"github.com/spindle/spindle/pool"
)

const (
	// minShared is the serial time from which a spinning worker's help can pay.
	minShared = 2 * minShare
	// probeFraction sizes the first piece of a loop that is to run alone. If that
	// piece is quicker than minShared, the rest is unlikely to pass 15 µs.
	probeFraction = 32
	// reviewEvery is how many brief loops there are for each one that is reviewed.
	reviewEvery = 16
	// maxUnits is the most units that a range word can count. Longer loops run in laps.
	maxUnits = 1<<31 - 1
)

// caller is the participant that made the call. It decides whether to share at all.
type caller struct {
	share
	settings
	code              uintptr // Identifies the body.
	units, iterations int
	wary              bool // The body's history has lately misled.
	clicker           *meter.Clicker
	solitude          solitude
	sites             history.Cache
	pacer             pool.Pacer
}

// Call runs the loop and learns its cost.
func (c *caller) Call(int) {
	m := c.pool.Meter()
	if m.Watching(c.name) {
		span := m.Begin(meter.Loop, c.name)
		defer span.End()
	}
	if _, cancellable := c.kernel.(*tryKernel); c.units == 1 || c.workers == 1 && !cancellable {
		c.clicker.Click(m, false)
		c.kernel.run(c.loop, 0, 0, c.units)
		return
	}
	site := c.sites.Of(c.code, c.name, c.iterations)
	total := site.Cost() * float32(c.iterations)
	if c.wary = site.Wary(); c.wary || race.Enabled && race.Expose {
		total = 0
	}
	c.busy, c.offered = 0, false
	if done := c.runAlone(site, total); done == 0 {
		c.runShared(site, 0, total/float32(c.units))
	} else if done < c.units {
		c.runShared(site, done, float32(c.busy)/float32(done))
	}
	c.clicker.Click(m, c.offered)
	if !c.loop.stopped.Load() {
		site.Learn(c.busy, c.iterations)
	}
}

// runAlone takes a loop that should not be shared, if it lasts the expected total.
// It runs a probe and, if that bears the total out, the rest in one piece. It
// returns the number of units done.
func (c *caller) runAlone(site *history.Site, total float32) (done int) {
	tiny := total < float32(minShared)
	if total == 0 || !tiny && total >= c.solitude.below {
		return 0
	}
	began := clock.Now()
	if !tiny && !c.solitude.covers(total, began) {
		return 0
	}
	done = max(c.units/probeFraction, 1)
	c.kernel.run(c.loop, 0, 0, done)
	if c.busy = clock.Now() - began; c.busy <= minShared || float32(c.busy)*float32(c.units) <= 2*total*float32(done) {
		c.kernel.run(c.loop, 0, done, c.units)
		done, c.busy = c.units, clock.Now()-began
		if !tiny {
			site.RanAlone(c.busy)
		}
	}
	site.Regret(c.busy)
	return done
}

// runShared runs the units from done on, with whatever help there is.
func (c *caller) runShared(site *history.Site, done int, cost float32) {
	var began time.Duration
	foreseen := done == 0
	// At random, so that no sequence of loops keeps one of them from review.
	reviewing := foreseen && rand.Uint32()%reviewEvery == 0
	if reviewing {
		began = clock.Now()
	}
	l, crew := c.loop, c.pool.Crew()
	update(&l.crew, crew)
	update(&l.width, min(crew.Width(), c.workers, c.units))
	update(&l.meter, c.pool.Meter())
	update(&l.name, c.name)
	if len(l.shares) < l.width {
		l.shares = make([]atomic.Pointer[share], l.width)
		l.shares[0].Store(&c.share)
	}
	for done < c.units && !l.stopped.Load() {
		lap := min(c.units-done, maxUnits)
		update(&l.base, done)
		c.lo, c.hi, c.cost, c.lead = 0, int32(lap), cost, int32(site.Lead())
		c.participate()
		done += lap
		site.Regret(c.regret)
	}
	if !c.offered || c.outcome == tookBack {
		if foreseen {
			c.solitude.unaided()
		}
		return
	}
	c.solitude.aided()
	if reviewing && c.brief {
		c.review(site, began)
	}
	if reviewing || c.elapsed > minPiece {
		crew.Pace(&c.pacer)
	}
}

// review adjusts the split of a brief loop, and finds out whether sharing it pays.
func (c *caller) review(site *history.Site, began time.Duration) {
	now, serial := clock.Now(), timeOf(c.units, c.measured)
	// Moving a unit makes up for a wait only if the wait is longer than the unit.
	late := now - c.endedAt
	if c.outcome != waited || late <= timeOf(1, c.measured) {
		late = 0
	}
	// The caller's own units understate the whole if the cost rises along the range.
	serial = max(serial, min(site.Alone(), 2*serial))
	// Sharing slows the bodies too, by the lines that cross, so a narrow win is a loss.
	if !site.Review(c.elapsed, late, now-began > serial-serial/8) {
		c.solitude.unprofitable(serial)
	}
}
