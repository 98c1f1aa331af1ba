package sched

import (
	"time"

	"github.com/spindle/spindle/internal/atomic"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
)

// process is the state that all pools share.
var process processState

func init() { host.AtStart(func() { process = processState{} }) }

type processState struct {
	_        host.Align64
	polledAt atomic.Int64
	// idledAt is when a P was last left with nothing to do, or 0 if other goroutines have run
	// since. Its thread then waits for the network, and a poll would only dislodge it.
	idledAt atomic.Int64
	awake   atomic.Int32 // Workers that are not parked, or whose wake is on the way.
}

// FillsEveryP reports whether workers and one caller may leave the runtime no idle
// P, which is what would run timers and poll the network.
func (p *Pool) FillsEveryP() bool { return process.awake.Load()+1 >= p.procs.Load() }

// crowdsOut reports whether the workers leave no P for a goroutine from outside.
func (p *Pool) crowdsOut() bool { return process.awake.Load() >= p.procs.Load() }

// makeRoom is called by a worker that spins. That of the seat has taken the P of the
// pool's caller, who may need it back. One is enough, as yields take a global lock.
func (w *Worker) makeRoom() {
	if w != nil && w.slot == w.pool.slots[0] && w.pool.crowdsOut() && !w.pool.Pinned() {
		host.Yield()
	}
}

// Pace yields now and then after a loop that had help, if no P may be idle. Nothing else
// runs the timers on the P of a caller whose loops follow each other. And after a wake,
// the goroutine that host.Expose left would hold the worker's thread up for 50 µs when it parks.
func (t *Team) Pace(c *Counts) {
	y := host.Peek(&c.yields)
	switch {
	case t.TookBack || !t.Woke && !y.Due(t.Ended):
		return
	case t.pool.FillsEveryP() && (t.Woke || !y.Lapsed(t.Ended)):
		host.Poke(&c.yields, yield(y, host.Now()))
	default:
		host.Poke(&c.yields, y.Restart(t.Ended))
	}
	t.pool.Refresh(t.Ended)
}

// pace is called before a worker's jobs and while it spins. Just after one, the caller
// may be yielding too, and the two would swap threads and so caches.
func (w *Worker) pace(now time.Duration) {
	if !w.yields.Due(now) {
		return
	}
	if now = host.Now(); !w.yields.Due(now) { // The caller's reading may be older than the last yield.
		return
	}
	last := process.polledAt.Load()
	due := w.yields.Hurried() || host.Due(time.Duration(last), cost.YieldEvery/2, now)
	// A locked thread's yields vary too much to show that others ran, so idledAt may be stale.
	due = due && (w.pool.Pinned() || host.Due(time.Duration(process.idledAt.Load()), cost.RetireAfter, now))
	if due && w.pool.FillsEveryP() && w.pool.Lends() && process.polledAt.CompareAndSwap(last, int64(now)) {
		host.PollNetwork()
	}
	w.yields, w.owesCPU = yield(w.yields, now).Among(w.pool.Cores()), true
}

// pace is called by a visitor at the end of each turn.
func (c *caller) pace(p *Pool, now time.Duration) {
	if c.worker != nil {
		c.worker.pace(now)
	} else if c.yields.Due(now) && p.FillsEveryP() {
		c.yields = yield(c.yields, now)
	}
}

// noteIdle is called before a goroutine of the engine sleeps.
func noteIdle(now time.Duration) {
	if host.Due(time.Duration(process.idledAt.Load()), cost.ProcsLifetime, now) {
		process.idledAt.Store(int64(now))
	}
}

func yield(y cost.Yields, began time.Duration) cost.Yields {
	host.Yield()
	now := host.Now()
	y, othersRan := y.After(host.Elapsed(began, now), now)
	if othersRan && process.idledAt.Load() != 0 {
		process.idledAt.Store(0)
	}
	return y
}
