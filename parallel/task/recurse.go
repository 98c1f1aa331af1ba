package task

import (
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
	all, scope := combine(settings, false), sched.Inside()
	if all.named {
		var confinement sched.Confinement
		scope, confinement = all.pool.Confine()
		defer confinement.End()
	}
	p, call := all.pool, cost.Call{Kind: cost.Blocks, Units: 1, Iterations: 1}
	site, began, width := cost.SiteOf(cost.Code(fn), "", &call), host.Now(), 1
	if p.Refresh(began); p.Lends() {
		width = p.Width()
	}
	r := &recursion[A, R]{fn: fn, pool: p, priority: scope.Priority(), began: began}
	r.stacks, r.stocked = make([]atomic.Pointer[Stack[A, R]], width), sched.NewBitmap(width)
	r.source.Init(p, r, scope)
	history := site.History()
	if history.Brief(&call) && !host.Race {
		r.shyFor = cost.WakeTime
	}
	first := &theft[A, R]{arg: arg, thief: r.stackAt(0)}
	func() {
		defer r.close()
		first.thief.run(first)
	}()
	now := host.Now()
	if took := host.Elapsed(began, now); history.Wants(&call, took, 1, now) {
		site.Store(history.After(&call, &cost.Outcome{Tally: cost.Tally{Busy: took, Units: 1, Pieces: 1}, Hands: 1, Wall: took}, now))
	}
	sched.Deliver(r.failure.Load())
	return first.result
}

// recursion is one call of Recurse. It is also the server that its helpers visit.
type recursion[A, R any] struct {
	fn       func(s *Stack[A, R], arg A) R
	pool     *sched.Pool
	priority pool.Priority
	began    time.Duration
	shyFor   time.Duration                 // How long it runs before it calls for help.
	stacks   []atomic.Pointer[Stack[A, R]] // The first is the caller's.
	// stocked has every stack with a fork to steal, and some others: only a thief removes those.
	stocked sched.Bitmap
	failure atomic.Pointer[pool.Panic]
	closed  atomic.Bool
	watched atomic.Bool  // The watch is set.
	helpers atomic.Int32 // Guests that have a stack.
	ended   sched.Signal // For a helper that leaves after a panic.
	_       host.Pad
	source  sched.Source
}

func (r *recursion[A, R]) stackAt(index int) *Stack[A, R] {
	if r.stacks[index].Load() == nil {
		r.stacks[index].CompareAndSwap(nil, &Stack[A, R]{fn: r.fn, recursion: r, index: index, args: make([]A, 2*eagerForks)})
	}
	return r.stacks[index].Load()
}

func (r *recursion[A, R]) shy(now time.Duration) bool {
	return len(r.stacks) == 1 || !host.Due(r.began, r.shyFor, now)
}

func (r *recursion[A, R]) hasRoom() bool {
	return int(r.helpers.Load()) < len(r.stacks)-1 && !r.closed.Load()
}

// advertise is called when there may be forks to steal.
func (r *recursion[A, R]) advertise() {
	if r.hasRoom() {
		r.source.Advertise(r.priority)
	}
}

func (r *recursion[A, R]) fail(failure *pool.Panic) {
	if !r.failure.CompareAndSwap(nil, failure) && r.failure.Load() != failure {
		failure.Heard() // The first stands for it.
	}
	r.closed.Store(true)
	for i := range r.stacks {
		if s := r.stacks[i].Load(); s != nil {
			s.poked.Store(true)
		}
	}
}

// close waits for the calls that a panic has left running. A guest counts itself and then
// reads closed, so one side sees the other.
func (r *recursion[A, R]) close() {
	r.closed.Store(true)
	r.source.Review()
	if r.failure.Load() != nil {
		r.pool.Join(&r.ended, cost.SpinTime, func() bool { return r.helpers.Load() == 0 })
	}
}

// Ready reports whether one more helper would find a fork.
func (r *recursion[A, R]) Ready(int64) bool { return r.hasRoom() && r.stocked.Any() }

// Serve steals forks and makes their calls.
func (r *recursion[A, R]) Serve(v *sched.Visit, _ int64) (found bool) {
	s := r.sit(v)
	for more := s != nil; more; more = v.Continue() {
		var t *theft[A, R]
		r.stocked.Find(r.stocked, host.IntN(len(r.stacks)), func(index int) bool {
			t = s.steal(r.stacks[index].Load(), nil)
			return t != nil
		})
		if t == nil {
			r.stacks[host.IntN(len(r.stacks))].Load().poke()
			break
		}
		r.pool.Counts().Steals.Inc()
		v.Found(r.priority)
		s.run(t)
		found = true
	}
	return found
}

// seat is a guest's hold on a stack.
type seat[A, R any] Stack[A, R]

func (s *seat[A, R]) Visit() *sched.Visit { return s.guest.Load() }

// sit returns the guest's stack, or nil if all are taken or the recursion is over.
func (r *recursion[A, R]) sit(v *sched.Visit) *Stack[A, R] {
	if s, ok := v.State.(*seat[A, R]); ok {
		if r.closed.Load() {
			v.Dismiss()
		}
		return (*Stack[A, R])(s)
	}
	for i := 0; i < len(r.stacks)-1 && r.hasRoom(); i++ {
		if s := r.stackAt(1 + (v.Index()+i)%(len(r.stacks)-1)); s.guest.Load() == nil && s.guest.CompareAndSwap(nil, v) {
			r.helpers.Inc()
			v.State = (*seat[A, R])(s)
			return s
		}
	}
	v.Dismiss()
	return nil
}

// Leave gives the guest's stack back.
func (r *recursion[A, R]) Leave(v *sched.Visit) {
	v.State.(*seat[A, R]).guest.Store(nil)
	r.helpers.Dec()
	r.ended.Notify()
	r.watch()
}

// watch has the stacks looked at now and then, since somebody has run out of work.
func (r *recursion[A, R]) watch() {
	if !r.closed.Load() && !r.watched.Load() && !r.watched.Swap(true) {
		host.AfterFunc(watchEvery, r.look)
	}
}

func (r *recursion[A, R]) look() {
	if r.closed.Load() {
		return
	}
	for i := range r.stacks {
		if s := r.stacks[i].Load(); s != nil && s.expose() {
			s.announce()
		}
	}
	host.AfterFunc(watchEvery, r.look)
}
