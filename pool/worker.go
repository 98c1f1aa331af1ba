package pool

import (
	"context"
	"runtime"
	"runtime/pprof"

	"github.com/spindle/spindle/affinity"
	"github.com/spindle/spindle/internal/clock"
	"github.com/spindle/spindle/internal/cpu"
	"github.com/spindle/spindle/internal/goid"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/intmap"
)

// Worker is a goroutine of a pool. Only that goroutine may call its methods.
type Worker struct {
	pool    *Pool
	slot    *slot // nil for a spare, which stands in on the backlog for a blocked worker.
	loan    uint64
	pacer   Pacer
	hurried bool // The last yield ran another goroutine.
	audit   audit
	idler   idler
	shift   shift
	_       cpu.Pad
}

var workers = intmap.New[goid.ID, Worker]()

// Current returns the worker that is calling, or nil on any other goroutine.
func Current() *Worker { return workers.Load(goid.Current()) }

// Index is below the pool's Size and unique among its workers, except that it
// equals Size for all those that stand in for blocked ones.
func (w *Worker) Index() int {
	if w.slot == nil {
		return w.pool.Size()
	}
	return w.slot.index
}

// inhabit makes the calling goroutine a worker for as long as life runs. It is
// bound as the slot at index is, if there is such a slot.
func (p *Pool) inhabit(index int, life func(*Worker)) {
	run := func(error) { // A CPU taken away since New leaves the worker unbound.
		pprof.SetGoroutineLabels(context.Background())
		id := goid.Current()
		w := workers.Ensure(id, func() *Worker { return &Worker{pool: p} })
		defer workers.Delete(id)
		process.awake.Inc()
		defer process.awake.Dec()
		defer host.StopPolling()
		w.pacer.due = clock.Now() + yieldEvery
		life(w)
	}
	if p.placement != nil && index < len(p.slots) {
		affinity.Run(p.placement.cpus[index], run)
	} else {
		run(nil)
	}
}

func (s *slot) spawn() {
	s.goroutines.Inc()
	go func() {
		defer s.goroutines.Dec()
		s.pool.inhabit(s.index, func(w *Worker) {
			w.slot = s
			w.live()
		})
	}()
}

func (w *Worker) live() {
	s := w.slot
	s.wakes = make(chan struct{}, 1)
	w.idler.begin(s, clock.Now())
	var (
		ticket  uint64
		failure *Panic
	)
	defer func() {
		if failure != nil { // Goexit is taking this goroutine.
			w.conclude(ticket, failure)
			s.spawn()
		}
	}()
	for {
		if ticket = w.awaitFill(); ticket == 0 {
			return
		}
		began := clock.Now()
		if s.tenure == donated {
			w.serve(&failure)
		} else {
			Catch(s.work, s.id, &failure)
		}
		wokeHolder := w.conclude(ticket, failure)
		failure = nil
		now := clock.Now()
		w.idler.worked(s, began, now)
		if wokeHolder {
			runtime.Gosched() // The holder is queued behind this goroutine.
		}
		w.pace(now)
	}
}

// conclude finishes the slot's work, and reports whether someone may be waiting for this P.
func (w *Worker) conclude(ticket uint64, failure *Panic) bool {
	s := w.slot
	if s.tenure == donated {
		s.finish(ticket, nil)
		s.release(ticket)
		w.endShift()
		return true
	}
	if w.loan = 0; s.tenure == borrowed && failure == nil {
		w.loan = ticket
	}
	return s.finish(ticket, failure)
}
