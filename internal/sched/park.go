package sched

import (
	"time"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
)

// rest is what a worker remembers between jobs.
type rest struct {
	since time.Duration // The end of the last job or sleep.
	spin  time.Duration // How long to spin for the next.
	took  time.Duration // By the last job.
	spins cost.Spins
}

// rise starts a waking period.
func (w *Worker) rise(slept time.Duration) {
	r, cores := &w.rest, w.pool.Cores()
	r.since, r.spin, r.spins = host.Now(), cost.WakingAll(cores), r.spins.Woken(slept, w.hasFill(), cores)
	w.yields = w.yields.Restart(r.since).Among(cores)
	w.slot.rouseOthers() // First, since nobody should count on this worker meanwhile.
	w.slot.setSpinning(w.maySpin())
}

// maySpin is false for workers that would take a CPU from those with work.
func (w *Worker) maySpin() bool {
	cores := w.pool.Cores()
	return w.slot.index < cores && cores > 1 && !w.pool.closed.Load()
}

// displaced reports whether a pinned worker has lost its CPU to another thread since its last
// job. It cannot move, and by spinning on it would keep its P from a worker who has a CPU.
func (w *Worker) displaced(now time.Duration) bool {
	return w.pool.Pinned() && host.Elapsed(w.rest.since, now) > 2*cost.YieldEvery
}

func (w *Worker) hasFill() bool { return w.slot.posted.Load()>>purposeBits > w.seen }

// awaitFill reports true once there is a new fill, or false if the worker has retired.
func (w *Worker) awaitFill() bool {
	spin, lookAt := Spinner{}, cost.BriefSpin/2
	for r := &w.rest; !w.hasFill(); {
		patient := spin.Wait(r.spin)
		if !spin.looked() {
			continue
		}
		loan, may := lease{w.slot, w.loan}, w.maySpin() && !w.displaced(spin.now)
		switch {
		case may && !patient && w.loan != 0 && loan.holds() && r.spin < cost.JoinSpin(r.took, w.pool.Cores()):
			r.spin += cost.SpinTime // The loop is still on.
		case may && !patient && r.spin < cost.WakingAll(w.pool.Cores()) && w.pool.widening(spin.now):
			r.spin += cost.SpinTime
		case w.loan != 0 && (!may || !patient || w.pool.wanted.Load()):
			loan.release() // The holder may be deep in its own part, while others could use this worker.
			w.loan = 0
		case may && patient:
			w.makeRoom()
			if w.slot.setSpinning(true); spin.spent > cost.BriefSpin/2 {
				w.pace(spin.now)
			}
			if spin.spent > lookAt { // Seldom, since it costs whoever postponed a cache miss.
				lookAt *= 2
				w.pool.idle.free.Set(w.slot.index, true)
				w.pool.hastenIfStale(spin.now)
			}
		case w.park():
			spin = Spinner{}
		default:
			return false
		}
	}
	return true
}

// park sleeps until there may be a fill, and reports false if the worker has retired instead.
func (w *Worker) park() bool {
	s, p, r := w.slot, w.pool, &w.rest
	if w.lastOrderIsKept {
		if l, ok := s.acquire(); ok {
			l.work, w.lastOrderIsKept = nil, false
			l.release()
		}
	}
	now := host.Now()
	s.spinning.Add(int64(host.Elapsed(r.since, now)))
	host.Poke(&p.wakePrice, host.Peek(&p.wakePrice).After(r.spins.Worked(), now))
	s.setSpinning(false)
	p.Counts().parks.Inc()
	noteIdle(now)
	process.awake.Dec()

	// A holder posts, and Close and issue set their flags, before they read the presence.
	s.presence.Store(asleep)
	p.hasten()
	if w.hasFill() {
		s.nudge()
	} else if p.closed.Load() && s.retire() {
		return false
	}
	if !s.parker.Park(cost.RetireAfter) {
		if s.retire() {
			return false
		}
		s.parker.Park(0)
	}
	w.rise(host.Elapsed(now, host.Now()))
	return true
}
