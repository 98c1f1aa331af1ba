package sched

import (
	"runtime"
	"time"

	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
)

// process is the state that all pools share.
var process struct {
	_        host.Align64
	polledAt atomic.Int64
	awake    atomic.Int32 // Workers that are not parked.
}

// fillsEveryP reports whether workers and one caller may leave the runtime no idle
// P, which is what would run timers and poll the network.
func (p *Pool) fillsEveryP() bool { return process.awake.Load()+1 >= p.procs.Load() }

// Pace yields now and then. A caller that shares loops back to back needs it, since
// nothing else runs the timers on its P.
func (p *Pool) Pace(c *Counts, now time.Duration) {
	y := host.Peek(&c.yields)
	if !y.Due(now) {
		return
	}
	if p.fillsEveryP() && !y.Lapsed(now) {
		runtime.Gosched()
	}
	host.Poke(&c.yields, y.Restart(host.Now()))
}

// pace is called between a worker's jobs and while it spins.
func (w *Worker) pace(now time.Duration) {
	if !w.yields.Due(now) {
		return
	}
	// A pool that is serving at full width has no other occasion to notice more Ps.
	if w.shift.on && w.pool.Refresh(now) {
		w.pool.recheck()
	}
	last := process.polledAt.Load()
	due := w.yields.Hurried() || host.Due(time.Duration(last), cost.YieldEvery/2, now)
	if due && w.pool.fillsEveryP() && w.pool.Lends() && process.polledAt.CompareAndSwap(last, int64(now)) {
		host.PollNetwork()
	}
	runtime.Gosched()
	after := host.Now()
	w.yields = w.yields.After(host.Elapsed(now, after), after)
}
