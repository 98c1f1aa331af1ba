package pool

import (
	"runtime"
	"time"

	"github.com/spindle/spindle/internal/clock"
	"github.com/spindle/spindle/internal/cpu"
	"github.com/spindle/spindle/internal/host"
)

const (
	// longSpin is how long a worker spins when work has been coming steadily. It
	// must outlast a wake (about 30 µs), or each side parks waiting for the other.
	longSpin = 100 * time.Microsecond
	// shortSpin is how long it spins after work that came alone.
	shortSpin = 3 * time.Microsecond
	// steadyGap is the longest sleep after which work still counts as steady.
	steadyGap = 300 * time.Microsecond
	// loanGrace is how long a finished worker waits for its borrower before it
	// frees itself for others, such as loops nested in the borrower's body.
	loanGrace = 5 * time.Microsecond
	// moveWithin covers two ticks of Linux's load balancer at 250 Hz.
	moveWithin = 9 * time.Millisecond
	// yieldedToAnother tells a thread yield that found the CPU wanted from one that did not.
	yieldedToAnother = 3 * time.Microsecond
	// retireAfter is how long a worker sleeps before it exits. goleak waits 0.4 s.
	retireAfter = 100 * time.Millisecond
	// spinsPerLook is the pauses between looks at the clock, about 0.4 µs.
	spinsPerLook = 16

	// canSpin is false where one thread runs all goroutines.
	canSpin = runtime.GOARCH != "wasm"
)

// idler is what a worker remembers in order to choose how long to spin.
type idler struct {
	since   time.Duration // The end of the last work or sleep.
	wokeAt  time.Duration
	spin    time.Duration
	busy    time.Duration // Since the last wake.
	stacked bool          // It has been on its waker's CPU since the wake.
	timer   *time.Timer
}

// begin starts a waking period. Work is steady if it came soon after the last, or in a stream.
func (i *idler) begin(s *slot, now time.Duration) {
	if i.spin = shortSpin; s.dense.Swap(false) || now-i.since < steadyGap {
		i.spin = longSpin
	}
	i.since, i.wokeAt, i.busy, i.stacked = now, now, 0, s.stacked()
}

func (i *idler) worked(s *slot, began, now time.Duration) {
	s.timesheet.add(now-began, began-i.since)
	if i.busy > 0 {
		i.spin = longSpin // A second job without a sleep between.
	}
	i.busy += max(now-began, 1)
	i.since = now
}

// awaitFill returns the ticket of work that the worker has started, or 0 once it has retired.
func (w *Worker) awaitFill() uint64 {
	s := w.slot
	for {
		for range spinsPerLook {
			if state := s.state.Load(); state&phaseMask == filled && s.start(state) {
				return state >> ticketShift
			}
			cpu.Pause()
		}
		now := clock.Now()
		idle := now - w.idler.since
		tired := !canSpin || !w.maySpin(now) || uint64(idle) > uint64(w.idler.spin) || w.pool.closed.Load()
		if w.loan != 0 && (tired || idle > loanGrace) {
			s.release(w.loan)
			w.loan = 0
		}
		switch {
		case w.awaitsMove(now):
			w.idler.since = clock.Now()
		case !tired:
			w.pace(now)
		case !w.park(now):
			return 0
		}
	}
}

// maySpin is false for workers that would take a CPU from those with work.
func (w *Worker) maySpin(now time.Duration) bool {
	cores := w.pool.cores()
	w.idler.stacked = w.idler.stacked && w.slot.stacked()
	return w.slot.index < cores && cores > 1 && !w.idler.stacked && !w.slot.crowded(now)
}

// awaitsMove keeps a stacked worker in the OS's run queue for a while, at no cost
// to its caller. If it parked, an idle CPU would never get the chance to take it.
func (w *Worker) awaitsMove(now time.Duration) bool {
	i := &w.idler
	return i.stacked && i.spin == longSpin && now-i.wokeAt < moveWithin && w.pool.placement == nil &&
		w.pool.cores() > 1 && !w.pool.closed.Load() && host.YieldThread() && clock.Now()-now > yieldedToAnother
}

// park sleeps until there may be work, and reports false if the worker has retired instead.
func (w *Worker) park(now time.Duration) bool {
	s, i := w.slot, &w.idler
	s.resting.Store(true)
	if !s.leave(asleep) {
		s.resting.Store(false)
		return true
	}
	s.timesheet.add(0, now-i.since)
	s.review(i.busy, min(now-i.since, i.spin), i.stacked)
	w.audit.pause(s, now)
	w.pool.meter.Parks.Inc()
	process.awake.Dec()
	defer process.awake.Inc()
	// Close sets closed and then nudges, so one side sees the other.
	if w.pool.closed.Load() && s.retire() {
		return false
	}
	if i.timer == nil {
		i.timer = time.NewTimer(retireAfter)
	} else {
		i.timer.Reset(retireAfter)
	}
	select {
	case <-s.wakes:
		i.timer.Stop()
	case <-i.timer.C:
		if s.retire() {
			return false
		}
		<-s.wakes
	}
	i.begin(s, clock.Now())
	w.pacer.due = i.since + yieldEvery
	return true
}
