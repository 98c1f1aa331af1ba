package sched

import (
	"context"
	"time"

	"github.com/spindle/spindle/internal/atomic"

	"github.com/spindle/spindle/internal/host"
)

const (
	// ValveLimit is the unfinished items at which a producer waits for half to finish.
	ValveLimit = 1 << 14
	// patience is how long it waits for any progress. The work may be waiting for
	// the producer itself, so after that it is let through for ValveLimit items more.
	patience = 100 * time.Millisecond
	// maxSlowness is how often patience doubles for work that proves merely slow.
	maxSlowness = 5
)

// Valve slows a producer that has run far ahead of the workers. The zero value is ready.
type Valve struct {
	_        host.Align64
	extra    atomic.Int64 // Granted on top of ValveLimit.
	slowness atomic.Int32
	stalled  atomic.Bool // Nothing has finished since a wait timed out.
	signal   Signal
}

// Over reports whether a producer should Hold when so many items are unfinished.
func (v *Valve) Over(unfinished int64) bool { return unfinished > ValveLimit+v.extra.Load() }

// Hold waits for the work to catch up, or to stall. It does not wait for work that is
// stuck behind a promise, which may be one that the producer will keep.
func (v *Valve) Hold(p *Pool, unfinished func() int64, stuck func() bool) {
	caughtUp := func() bool { return !v.Over(unfinished() + ValveLimit/2) }
	// The work may reach its promise only in a moment, so this looks again soon, unless it is just slow.
	limit, step := patience<<v.slowness.Load(), time.Millisecond
	if limit > patience {
		step = limit
	}
	for ; limit > 0 && !stuck(); step, limit = min(2*step, limit-step), limit-step {
		if p.Rest(context.Background(), &v.signal, step, caughtUp); caughtUp() {
			v.slowness.Store(0)
			return
		}
	}
	if n := unfinished(); v.Over(n) {
		v.extra.Store(n)
		v.stalled.Store(limit <= 0)
	}
}

// Stalled reports whether Drained should be told of the very next item that finishes.
func (v *Valve) Stalled() bool { return v.stalled.Load() }

// Drained is told how many are unfinished after some have finished. It reports
// whether it woke a producer.
func (v *Valve) Drained(unfinished int64) bool {
	if v.stalled.Load() && v.stalled.Swap(false) {
		v.slowness.Store(min(v.slowness.Load()+2, maxSlowness))
	}
	if unfinished < ValveLimit/2 && v.slowness.Load() != 0 {
		v.slowness.Store(0)
	}
	// What was granted shrinks as the work catches up, but leaves room for more.
	if room := max(unfinished-ValveLimit/4, 0); v.extra.Load() > room {
		v.extra.Store(room)
	}
	return !v.Over(unfinished+ValveLimit/2) && v.signal.Notify()
}
