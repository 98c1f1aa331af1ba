package pool

import (
	"runtime"
	"time"

	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/clock"
	"github.com/spindle/spindle/internal/cpu"
	"github.com/spindle/spindle/internal/host"
)

const (
	// yieldEvery is how long a participant keeps goroutines and timers off its P.
	yieldEvery = 200 * time.Microsecond
	// yieldShare holds yielding to 1/40 of the time where it is slow, as on a
	// locked thread, but never makes it rarer than maxYieldGap.
	yieldShare  = 40
	maxYieldGap = time.Millisecond
	// pollEvery is the usual least time between two polls of the network, of 2 µs each.
	pollEvery = 150 * time.Microsecond
	// othersTake is the least that a goroutine which does I/O adds to a yield. After
	// such a yield the next, with a poll, comes hurry times sooner.
	othersTake = 3 * time.Microsecond
	// othersAtMost is where that ends and computing, such as collecting garbage, begins.
	othersAtMost = 20 * time.Microsecond
	hurry        = 8

	// auditEvery is how often a worker asks whether it has had its CPU, for 1 µs.
	auditEvery = 2 * time.Millisecond
	// A worker is crowded once other threads have had maxLost of its time, beyond
	// an allowance of one part in lostAllowance. That is two or three time slices.
	maxLost       = 6 * time.Millisecond
	lostAllowance = 6
	// A crowded worker stays away from short loops for minShun, doubling to maxShun
	// while the crowd lasts. Finding out again costs about 10 ms at 0.7× speed.
	minShun = 40 * time.Millisecond
	maxShun = 320 * time.Millisecond
)

// process is the state that all pools share.
var process struct {
	_        cpu.Align64
	polledAt atomic.Int64
	awake    atomic.Int32 // Workers that are not parked.
}

// fillsEveryP reports whether workers and one caller may leave the runtime no idle
// P, which is what would run timers and poll the network.
func (p *Pool) fillsEveryP() bool { return process.awake.Load()+1 >= p.procs.Load() }

// Pacer lets a goroutine that never blocks share its P. The zero value is ready.
type Pacer struct{ due, cost time.Duration }

// Pace yields every 200 µs or so, if the crew may be keeping every P busy. A
// caller that runs loops back to back needs it: nothing else runs the timers on
// its P.
func (c Crew) Pace(p *Pacer) {
	if now := clock.Now(); now >= p.due {
		if c.pool.fillsEveryP() && now-p.due < maxYieldGap {
			runtime.Gosched()
		}
		p.yielded(now)
	}
}

// yielded sets the next yield, after one that began at the given time. It reports
// whether that one took as long as another goroutine's I/O would.
func (p *Pacer) yielded(began time.Duration) (othersRan bool) {
	now := clock.Now()
	took := now - began
	othersRan = took > 2*p.cost+othersTake && took < 2*p.cost+othersAtMost
	p.cost += (min(took, 2*p.cost+othersTake, maxYieldGap/yieldShare) - p.cost) / 8
	p.due = now + max(yieldEvery, yieldShare*p.cost)
	return othersRan
}

// pace is called between a worker's jobs and while it spins.
func (w *Worker) pace(now time.Duration) {
	if now < w.pacer.due {
		return
	}
	if w.slot != nil && now-w.audit.began > auditEvery {
		w.audit.settle(w.slot, now)
	}
	if w.shift.on {
		// A pool that is serving at full width has no other occasion to notice more Ps.
		if uptime, bubbled := clock.Uptime(); !bubbled && w.pool.refreshProcs(uptime) {
			w.pool.recheck()
		}
	}
	last := process.polledAt.Load()
	if (w.hurried || now-time.Duration(last) > pollEvery) && w.pool.fillsEveryP() && process.polledAt.CompareAndSwap(last, int64(now)) {
		host.PollNetwork()
	}
	runtime.Gosched()
	// Whoever ran has probably sent something, and an answer is about to be ready.
	if w.hurried = w.pacer.yielded(now); w.hurried {
		w.pacer.due -= max(yieldEvery, yieldShare*w.pacer.cost) * (hurry - 1) / hurry
	}
}

// audit finds out whether other threads want a worker's CPU. If so, sharing short
// loops only loses: each side spins while the OS has the other off its CPU.
type audit struct {
	began time.Duration
	usage host.Usage // At began.
}

// settle closes the current period and opens the next.
func (a *audit) settle(s *slot, now time.Duration) {
	before, wall := a.usage, clock.Calibrate().Exact(now-a.began)
	a.began, a.usage = now, host.ThreadUsage()
	if before.Thread == 0 || before.Thread != a.usage.Thread {
		return
	}
	var lost time.Duration
	if a.usage.Preemptions > before.Preemptions {
		lost = wall - (a.usage.CPU - before.CPU)
	}
	s.crowding.add(lost-wall/lostAllowance, now)
}

// pause closes the current period, if one is open, before the worker parks.
func (a *audit) pause(s *slot, now time.Duration) {
	if a.usage.Thread != 0 {
		a.settle(s, now)
	}
	*a = audit{}
}

// crowding is written by the slot's worker alone.
type crowding struct {
	until      atomic.Int64 // Short loops do without the worker until then.
	lost, shun atomic.Int64
}

func (c *crowding) add(lost, now time.Duration) {
	lost = max(lost+time.Duration(c.lost.Load()), 0)
	if lost > maxLost && !c.crowded(now) {
		shun := minShun
		if last := time.Duration(c.shun.Load()); now-time.Duration(c.until.Load()) < last {
			shun = min(2*last, maxShun)
		}
		c.shun.Store(int64(shun))
		c.until.Store(int64(now + shun))
		lost = maxLost / 2
	}
	c.lost.Store(int64(min(lost, maxLost)))
}

func (c *crowding) crowded(now time.Duration) bool { return now < time.Duration(c.until.Load()) }
