package pool

import (
	"time"

	"go.uber.org/atomic"

	"github.com/spindle/spindle/affinity"
	"github.com/spindle/spindle/internal/clock"
)

const (
	// wakeWorth is the serial work from which a wake pays. It costs the caller 3
	// to 20 µs, and the worker arrives 10 to 30 µs later.
	wakeWorth = 70 * time.Microsecond
	// alwaysWorth is the work that gets a wake even on a crowded machine.
	alwaysWorth = 2 * time.Millisecond
	// demandLeak makes demand drain at a quarter of real time, so short loops
	// wake a worker only if they fill more than that share of the caller's time.
	demandLeak = 4
	// maxFutility caps the doublings of wakeWorth, at about 18 ms. They are
	// forgotten when there has been no wake for futilityLasts.
	maxFutility   = 8
	futilityLasts = 40 * time.Millisecond
)

// wakePolicy decides whether a sleeping worker is worth waking. Its fields are
// hints: a lost update costs time, never correctness.
type wakePolicy struct {
	demand   atomic.Int64 // Recent work that went without this worker.
	askedAt  atomic.Int64
	wokenAt  atomic.Int64
	wakerCPU atomic.Int32
	futility atomic.Int32 // Wakes in a row that did more harm than good.
	resting  atomic.Bool  // Mirrors the presence bits, which are a cache miss away.
	dense    atomic.Bool  // The last wake was for many short loops, not one long one.
}

func (s *slot) worthWaking(worth time.Duration) bool {
	if worth >= alwaysWorth {
		return true
	}
	now := clock.Now()
	return !s.crowded(now) && s.demanded(worth, now)
}

// demanded adds to the demand, and reports whether it now pays for a wake.
func (w *wakePolicy) demanded(worth, now time.Duration) bool {
	since := max(now-time.Duration(w.askedAt.Swap(int64(now))), 0)
	earlier := max(time.Duration(w.demand.Load())-since/demandLeak, 0)
	if w.futility.Load() > 0 && now-time.Duration(w.wokenAt.Load()) > futilityLasts {
		w.futility.Store(0)
	}
	if earlier+worth < wakeWorth<<w.futility.Load() {
		w.demand.Store(int64(earlier + worth))
		return false
	}
	w.demand.Store(0)
	w.dense.Store(earlier > 0)
	return true
}

func (w *wakePolicy) noteWake() {
	w.resting.Store(false)
	w.wokenAt.Store(int64(clock.Now()))
	w.wakerCPU.Store(int32(affinity.Current()))
}

// stacked reports whether the worker has its waker's CPU, as happens when no CPU
// is idle. It would then spin for work that its own spinning holds up.
func (w *wakePolicy) stacked() bool {
	id := w.wakerCPU.Load()
	return id >= 0 && int(id) == affinity.Current()
}

// review judges a waking period by the work done and the spin that ended it.
func (w *wakePolicy) review(worked, spun time.Duration, stacked bool) {
	switch {
	case stacked || spun >= longSpin && worked < spun:
		w.futility.Store(min(w.futility.Load()+1, maxFutility))
	case worked > spun:
		w.futility.Store(0)
	}
}
