package parallel

import (
	"sync"
	"time"

	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/clock"
	"github.com/spindle/spindle/internal/cpu"
	"github.com/spindle/spindle/internal/history"
	"github.com/spindle/spindle/internal/meter"
	"github.com/spindle/spindle/internal/race"
	"github.com/spindle/spindle/pool"
)

// kernel runs the units from lo to hi. Each entry point is one kernel.
type kernel interface {
	run(l *loop, worker, lo, hi int)
}

const (
	// minShared is the serial time from which a spinning worker's help pays.
	minShared = 2 * minShare
	// probeFraction sizes the first piece of a loop that is thought to be tiny.
	// If that piece is quick, the rest is unlikely to pass 15 µs.
	probeFraction = 32
	// maxUnits is the most units that a range word can count. Longer loops run in laps.
	maxUnits = 1<<31 - 1
)

// loop is the state of one call. Its records are reused, and workers read the
// first part, which is written only when it changes.
type loop struct {
	stopped atomic.Bool // No new piece may start.
	plan
	grid
	shares []atomic.Pointer[share] // By worker id, made on first use.

	_      cpu.Pad
	caller caller
}

// plan is what all participants need to know, apart from the grid.
type plan struct {
	crew  pool.Crew
	width int
	base  int // The unit at which this lap starts.
	meter *meter.Meter
	name  string
}

// caller is the Callable of the goroutine that made the call.
type caller struct {
	share
	pool                       *pool.Pool
	name                       string
	code                       uintptr
	units, iterations, workers int
}

var loops = sync.Pool{New: func() any {
	l := new(loop)
	l.caller.loop = l
	return l
}}

func newLoop() *loop { return loops.Get().(*loop) }

// run runs all the units of the grid, and gives l up. code identifies the body.
func (l *loop) run(k kernel, code uintptr, units, iterations int, s *settings) {
	c := &l.caller
	c.kernel, c.code, c.units, c.iterations = k, code, units, iterations
	c.pool, c.name, c.workers = s.pool, s.name, s.workers
	var failure *pool.Panic
	pool.Catch(c, 0, &failure)
	c.kernel = nil
	if l.stopped.Load() {
		l.stopped.Store(false)
	}
	loops.Put(l)
	failure.Raise()
}

// Call runs the loop, alone if it is tiny, and learns its cost.
func (c *caller) Call(int) {
	m := c.pool.Meter()
	if m.Watching(c.name) {
		defer m.Begin(meter.Loop, c.name).End()
	}
	_, cancellable := c.kernel.(*tryKernel)
	if c.units == 1 || c.workers == 1 && !cancellable {
		m.Inline.Inc()
		c.kernel.run(c.loop, 0, 0, c.units)
		return
	}
	site := history.Of(c.code, c.name, c.iterations)
	total := site.Cost() * float32(c.iterations)
	if site.Wary() || race.Enabled && race.Expose {
		total = 0
	}
	c.busy = 0
	done, cost := 0, total/float32(c.units)
	if total > 0 && total < float32(minShared) {
		if done = c.runTiny(site); done < c.units {
			cost = float32(c.busy) / float32(done)
		}
	}
	c.offered = false
	if done < c.units {
		c.runShared(site, done, cost)
	}
	if !c.offered {
		m.Inline.Inc()
	}
	if !c.loop.stopped.Load() {
		site.Learn(c.busy, c.iterations)
	}
}

// runTiny runs a probe and, if that is as quick as expected, the rest in one
// piece. It returns the number of units done.
func (c *caller) runTiny(site *history.Site) int {
	probe := max(c.units/probeFraction, 1)
	began := clock.Now()
	c.kernel.run(c.loop, 0, 0, probe)
	if c.busy = clock.Now() - began; c.busy > minShared {
		site.Regret(c.busy)
		return probe
	}
	c.kernel.run(c.loop, 0, probe, c.units)
	c.busy = clock.Now() - began
	site.Regret(c.busy)
	return c.units
}

func (c *caller) runShared(site *history.Site, done int, cost float32) {
	l, crew := c.loop, c.pool.Crew()
	width := min(crew.Width(), c.workers, c.units)
	if len(l.shares) < width {
		l.shares = make([]atomic.Pointer[share], width)
		l.shares[0].Store(&c.share)
	}
	for done < c.units && !l.stopped.Load() {
		lap := min(c.units-done, maxUnits)
		update(&l.plan, plan{crew, width, done, c.pool.Meter(), c.name})
		c.order.assign(0, lap, cost, 0)
		c.participate()
		done += lap
		site.Regret(c.regret)
	}
}

// timeOf is how long so many units take at the given cost in nanoseconds each.
func timeOf(units int, cost float32) time.Duration {
	return time.Duration(min(float32(units)*cost, float32(time.Hour)))
}

// unitsIn is how many units, at least one, take the given time.
func unitsIn(d time.Duration, cost float32) int {
	return int(max(min(float32(d)/cost, maxUnits/2), 1))
}
