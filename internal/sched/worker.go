package sched

import (
	"context"
	"runtime/pprof"
	"time"
	"unsafe"

	"github.com/spindle/spindle/affinity"
	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
)

// Worker is a goroutine of a pool. Only that goroutine may call its methods.
type Worker struct {
	*caller
	pool *Pool
	slot *slot  // nil for a spare, which stands in for somebody who is blocked.
	seen uint64 // The last ticket that it has dealt with.
	loan uint64 // The ticket of a finished fill that it may release, or 0.
	// wokeAnother says that a goroutine was woken, and is queued behind this one.
	wokeAnother bool
	// lastOrderIsKept says that the slot may be keeping a finished closure alive.
	lastOrderIsKept bool
	// owesCPU says that other threads should be offered the CPU once the next job has ended.
	owesCPU bool
	rest    rest
	_       host.Pad
}

// inhabit makes the calling goroutine a worker with that place for as long as life runs.
// It is bound as the slot at index is, if there is such a slot.
func (p *Pool) inhabit(index int, pl place, life func(*Worker)) {
	run := func(error) { // A CPU taken away since New leaves the worker unbound.
		pprof.SetGoroutineLabels(context.Background())
		c := enter()
		c.worker = &Worker{pool: p, caller: c}
		c.occupy(pl)
		defer func() {
			host.StopPolling()
			c.giveUp()
			c.worker, c.scope = nil, nil
			c.leave()
		}()
		c.yields = cost.Yields{}.Restart(host.Now())
		life(c.worker)
	}
	if p.placement != nil && index < len(p.slots) {
		affinity.Run(p.placement.cpus[index], run)
	} else {
		run(nil)
	}
}

// standIn is inhabit for a worker with no slot, which is awake all its life.
func (p *Pool) standIn(index int, pl place, life func(*Worker)) {
	process.awake.Inc()
	defer process.awake.Dec()
	p.inhabit(index, pl, life)
}

// AsWorker calls fn, which runs a loop's body in that scope, as a worker with no slot.
func (p *Pool) AsWorker(scope *Scope, fn func()) {
	p.standIn(len(p.slots), place{pool: p}, func(w *Worker) {
		w.scope = scope
		fn()
	})
}

func (s *slot) spawn() {
	s.goroutines.Inc()
	host.Go(s.index, func() {
		defer s.goroutines.Dec()
		s.pool.inhabit(s.index, place{s.pool, lease{slot: s}}, func(w *Worker) {
			w.slot, w.seen = s, s.done.Load()>>1
			w.live()
		})
	})
}

func (w *Worker) live() {
	s := w.slot
	s.parker = host.NewParker()
	w.rise(cost.RetireAfter)
	var (
		l       = lease{slot: s}
		why     purpose
		took    time.Duration
		failure *Panic
	)
	defer func() {
		if failure != nil { // Goexit is taking this goroutine.
			w.conclude(l, why, 0, failure)
			s.setSpinning(false)
			s.spawn()
		}
	}()
	run := func() {
		switch why {
		case forTeam:
			w.scope = s.scope
			took = w.pool.lead(&s.order)
		case forUser:
			w.pool.callInside(s.callable, int(s.id))
		case forSource:
			w.serve(w.places[0], s.invitation.Swap(nil), s.id, func() { l.dismiss() })
		case forOffer:
			o := s.offer
			s.offer = nil
			w.visit(o)
		}
	}
	for w.awaitFill() {
		w.pace(w.rest.since)
		posted := s.posted.Load()
		l.ticket, why = posted>>purposeBits, purpose(posted&(1<<purposeBits-1))
		if w.seen, w.loan = l.ticket, 0; !l.start() {
			w.missed(l, why)
			continue
		}
		host.PrepareWrite(unsafe.Pointer(&s.done))
		var began time.Duration
		if why != forTeam {
			began = host.Now()
		}
		if Catch(run, &failure); why != forTeam {
			took = host.Elapsed(began, host.Now())
		}
		w.conclude(l, why, took, failure)
		failure = nil
		w.worked(took)
	}
}

// dismiss ends a fill that nobody joins.
func (l lease) dismiss() {
	l.finish(0, nil)
	l.release()
}

// missed deals with a fill that was taken back.
func (w *Worker) missed(l lease, why purpose) {
	if l.done.Store(l.ticket << 1); why == forTeam {
		l.work = nil
		l.release()
	}
}

func (w *Worker) conclude(l lease, why purpose, took time.Duration, failure *Panic) {
	w.scope = nil
	switch {
	case why == forSource:
		return
	case why == forOffer:
		l.dismiss()
		return
	case why == forUser:
		l.callable = nil
	case took > cost.BriefSpin || took == 0:
		l.work, w.lastOrderIsKept = nil, false
	default: // The write would cost a cache miss, so park does it.
		w.lastOrderIsKept = true
	}
	if why == forTeam && failure == nil {
		w.loan = l.ticket
	}
	w.wokeAnother = l.finish(took, failure)
}

// worked follows each job.
func (w *Worker) worked(took time.Duration) {
	if w.wokeAnother {
		w.wokeAnother = false
		host.Yield()
	}
	if w.owesCPU { // A helper is worth less than any other thread, and now it holds nobody up.
		w.owesCPU = false
		host.YieldThread()
	}
	now, r := host.Now(), &w.rest
	idle := host.Elapsed(r.since, now)
	took = min(took, idle) // A leader's time includes that of its helpers.
	w.slot.busy.Add(int64(took))
	w.slot.spinning.Add(int64(idle - took))
	r.spin = r.spins.After(idle-took, took, w.pool.Cores())
	r.since, r.took = now, took
}
