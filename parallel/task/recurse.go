package task

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/clock"
	"github.com/spindle/spindle/internal/cpu"
	"github.com/spindle/spindle/internal/history"
	"github.com/spindle/spindle/internal/race"
	"github.com/spindle/spindle/pool"
)

const (
	// shyFor is how long a recursion that was short last time runs before it calls
	// for help, which may cost a wake.
	shyFor = 20 * time.Microsecond
	// helperRounds is how many times, over about 20 µs, a helper looks for a fork before it leaves.
	helperRounds = 100
	helperPauses = 8
)

// Recurse returns fn(s, arg), where fn may make its own calls in parallel with
// [Stack.Fork] and [Stack.Join]. The caller works, and never waits for a worker
// that has not started. A panic stops the other calls at their next join, and
// reaches the caller as a [*pool.Panic] once they have ended.
func Recurse[A, R any](fn func(s *Stack[A, R], arg A) R, arg A, settings ...Setting) R {
	mustHaveFunc(fn != nil)
	p, site, began := combine(settings, false).pool, history.Of(history.Code(fn), "", 1), clock.Now()
	r := &recursion[A, R]{fn: fn, pool: p.Local(), seats: make([]seat[A, R], p.Crew().Width())}
	if cost := site.Cost(); cost > 0 && cost < float32(2*shyFor) && !site.Wary() && !race.Enabled {
		r.shyUntil = began + shyFor
	}
	first := &theft[A, R]{arg: arg, thief: r.sit()}
	r.begin()
	func() {
		defer r.close()
		first.thief.run(first)
	}()
	took := clock.Now() - began
	if site.Learn(took, 1); r.shyUntil != 0 {
		site.Regret(took)
	}
	r.failure.Load().Raise()
	return first.result
}

// recursion is one call of Recurse. It is also the job that its helpers run.
type recursion[A, R any] struct {
	fn       func(s *Stack[A, R], arg A) R
	pool     *pool.Pool
	seats    []seat[A, R]
	shyUntil time.Duration
	failure  atomic.Pointer[pool.Panic]
	closed   atomic.Bool
	signal   pool.Signal // For a call that ends, or a fork that is published.

	helpers   atomic.Int32 // Submitted and not yet gone.
	searching atomic.Int32 // Those of them that have no call to make.
	_         cpu.Pad
	mu        sync.Mutex   // Orders counting a call with closing.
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

func (r *recursion[A, R]) shy(now time.Duration) bool { return len(r.seats) == 1 || now < r.shyUntil }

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
func (r *recursion[A, R]) Run(*pool.Worker) pool.Job {
	s := r.sit()
	defer func() {
		s.seat.taken.Store(false)
		r.searching.Dec()
		r.helpers.Dec()
	}()
	for round := 0; round < helperRounds && !r.closed.Load(); round++ {
		t := r.stealAny(s)
		if t == nil {
			for range helperPauses {
				cpu.Pause()
			}
			continue
		}
		r.pool.Meter().Steals.Inc()
		if r.searching.Dec() == 0 {
			// Two each, so that a wide pool joins in log P steps.
			r.summon()
			r.summon()
		}
		s.run(t)
		r.searching.Inc()
		round = 0
	}
	return nil
}

func (r *recursion[A, R]) stealAny(s *Stack[A, R]) *theft[A, R] {
	first := rand.IntN(len(r.seats))
	for i := range r.seats {
		if victim := r.seats[(first+i)%len(r.seats)].stack.Load(); victim != nil {
			if t := s.steal(victim, nil); t != nil {
				return t
			}
		}
	}
	return nil
}
