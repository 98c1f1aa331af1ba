package task

import (
	"context"
	"time"

	"github.com/spindle/spindle/internal/atomic"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
	"github.com/spindle/spindle/pool"
)

// Recurse returns fn(s, arg), where fn may make its own calls in parallel with
// [Stack.Fork] and [Stack.Join]. The caller works, and never waits for a worker
// that has not started. A panic stops the other calls at their next join, and
// reaches the caller as a [*pool.Panic] once they have ended.
func Recurse[A, R any](fn func(s *Stack[A, R], arg A) R, arg A, settings ...Setting) R {
	mustHaveFunc(fn != nil)
	p, call := combine(settings, false).pool, cost.Call{Kind: cost.Blocks, Units: 1, Iterations: 1}
	site, began, width := cost.SiteOf(cost.Code(fn), "", &call), host.Now(), 1
	if p.Refresh(began); p.Lends() {
		width = p.Width()
	}
	r := &recursion[A, R]{fn: fn, pool: p.Local(), seats: make([]seat[A, R], width), began: began}
	history := site.History()
	if history.Brief(&call) && !host.Race {
		r.shyFor = cost.WakeTime
	}
	first := &theft[A, R]{arg: arg, thief: r.sit()}
	r.begin()
	func() {
		defer r.close()
		first.thief.run(first)
	}()
	now := host.Now()
	if took := host.Elapsed(began, now); history.Wants(&call, took, 1, now) {
		site.Store(history.After(&call, &cost.Outcome{Tally: cost.Tally{Busy: took, Units: 1, Pieces: 1}, Hands: 1, Wall: took}, now))
	}
	sched.Raise(r.failure.Load())
	return first.result
}

// recursion is one call of Recurse. It is also the job that its helpers run.
type recursion[A, R any] struct {
	fn      func(s *Stack[A, R], arg A) R
	pool    *sched.Pool
	seats   []seat[A, R]
	began   time.Duration
	shyFor  time.Duration // How long it runs before it calls for help.
	failure atomic.Pointer[pool.Panic]
	closed  atomic.Bool
	signal  sched.Signal // For a call that ends, or a fork that is published.

	helpers   atomic.Int32 // Submitted and not yet gone.
	searching atomic.Int32 // Those of them that have no call to make.
	_         host.Pad
	mu        host.Mutex   // Orders counting a call with closing.
	calls     atomic.Int32 // Thefts that have not ended.
}

type seat[A, R any] struct {
	taken atomic.Bool
	stack atomic.Pointer[Stack[A, R]]
}

// sit gives a participant a stack. There is a seat for each that is counted.
func (r *recursion[A, R]) sit() *Stack[A, R] {
	for i := 0; ; i = (i + 1) % len(r.seats) {
		if seat := &r.seats[i]; !seat.taken.Swap(true) {
			if seat.stack.Load() == nil {
				seat.stack.Store(&Stack[A, R]{fn: r.fn, recursion: r, seat: seat, args: make([]A, 0, 2*eagerForks)})
			}
			return seat.stack.Load()
		}
	}
}

func (r *recursion[A, R]) shy(now time.Duration) bool {
	return len(r.seats) == 1 || !host.Due(r.began, r.shyFor, now)
}

// advertise is called when there may be forks to steal.
func (r *recursion[A, R]) advertise() {
	r.signal.Notify()
	if r.searching.Load() == 0 {
		r.summon()
	}
}

func (r *recursion[A, R]) summon() {
	if n := r.helpers.Load(); int(n) < len(r.seats)-1 && r.helpers.CompareAndSwap(n, n+1) {
		r.searching.Inc()
		if !r.pool.TrySubmit(r) {
			r.searching.Dec()
			r.helpers.Dec()
		}
	}
}

// begin counts a call, unless the recursion is over.
func (r *recursion[A, R]) begin() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.closed.Load() {
		r.calls.Inc()
	}
	return !r.closed.Load()
}

func (r *recursion[A, R]) refuse() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed.Store(true)
}

func (r *recursion[A, R]) end(t *theft[A, R], failure *pool.Panic) {
	if failure != nil {
		r.failure.CompareAndSwap(nil, failure)
		r.refuse()
		for i := range r.seats {
			if s := r.seats[i].stack.Load(); s != nil {
				s.poked.Store(true)
			}
		}
	}
	t.done.Store(true)
	r.calls.Dec()
	r.signal.Notify()
}

// close waits for the calls that a panic has left running.
func (r *recursion[A, R]) close() {
	r.refuse()
	_ = r.pool.Await(context.Background(), &r.signal, func() bool { return r.calls.Load() == 0 })
}

// Run steals forks until there have been none for a while.
func (r *recursion[A, R]) Run(*sched.Worker) sched.Job {
	s := r.sit()
	defer func() {
		s.seat.taken.Store(false)
		r.searching.Dec()
		r.helpers.Dec()
	}()
	for spin := (sched.Spinner{}); !r.closed.Load() && spin.Doze(cost.SpinTime/2); {
		t := r.stealAny(s)
		if t == nil {
			continue
		}
		r.pool.Counts().Steals.Inc()
		if r.searching.Dec() == 0 {
			// Two each, so that a wide pool joins in log P steps.
			r.summon()
			r.summon()
		}
		s.run(t)
		r.searching.Inc()
		spin = sched.Spinner{}
	}
	return nil
}

func (r *recursion[A, R]) stealAny(s *Stack[A, R]) *theft[A, R] {
	first := host.IntN(len(r.seats))
	for i := range r.seats {
		if victim := r.seats[(first+i)%len(r.seats)].stack.Load(); victim != nil {
			if t := s.steal(victim, nil); t != nil {
				return t
			}
		}
	}
	return nil
}
