package pool

import (
	"time"

	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/clock"
)

const (
	// wakeWorth is the serial work from which a wake pays. It costs the caller 3
	// to 20 µs, and the worker arrives some 30 µs later.
	wakeWorth = 70 * time.Microsecond
	// demandLeak makes demand drain at a quarter of real time, so short loops
	// wake a worker only if they fill more than that share of the caller's time.
	demandLeak = 4
	// maxFutility caps the doublings of wakeWorth, at about 18 ms.
	maxFutility = 8
	// alwaysWorth is the work that gets a wake however futile the last ones were.
	alwaysWorth = 500 * time.Microsecond
	// crowdedWorth is the same for a worker that must queue for its CPU.
	crowdedWorth = 2 * time.Millisecond
)

// wakePolicy decides whether a sleeping worker is worth waking. Its fields are
// hints: a lost update costs time, never correctness.
type wakePolicy struct {
	demand   atomic.Int64 // Recent work that went without this worker.
	askedAt  atomic.Int64
	futility atomic.Int32 // Wakes in a row after which the worker mostly spun.
	resting  atomic.Bool  // Mirrors the presence bits, which are a cache miss away.
	dense    atomic.Bool  // The last wake was for many short loops, not one long one.
}

func (s *slot) worthWaking(worth time.Duration) bool {
	now := clock.Now()
	if s.crowded(now) {
		return worth >= crowdedWorth
	}
	return worth >= alwaysWorth || s.demanded(worth, now)
}

// demanded adds to the demand, and reports whether it now pays for a wake.
func (w *wakePolicy) demanded(worth, now time.Duration) bool {
	since := max(now-time.Duration(w.askedAt.Swap(int64(now))), 0)
	earlier := max(time.Duration(w.demand.Load())-since/demandLeak, 0)
	if earlier+worth < wakeWorth<<w.futility.Load() {
		w.demand.Store(int64(earlier + worth))
		return false
	}
	w.demand.Store(0)
	w.dense.Store(earlier > 0)
	return true
}

// review notes how a worker spent its time between a wake and the next park. On
// a crowded machine a spinning worker may be keeping its own caller off the CPU.
func (w *wakePolicy) review(worked, spun time.Duration) {
	if worked >= spun {
		w.futility.Store(0)
	} else {
		w.futility.Store(min(w.futility.Load()+1, maxFutility))
	}
}
