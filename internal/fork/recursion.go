// Package fork runs recursions, whose calls are forked onto private stacks and stolen from there.
package fork

import (
	"time"

	"github.com/spindle/spindle/internal/atomic"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
	"github.com/spindle/spindle/internal/split"
)

// Run returns fn(s, arg), where fn may fork calls of itself. Of call it reads the pool and its counts, the
// scope, the name, the width, and the code, kind and iterations that costs are learnt by.
func Run[A, R any](call *split.Call, fn func(s *Stack[A, R], arg A) R, arg A) R {
	p, scope := call.Pool, call.Scope
	if call.Named {
		var confinement sched.Confinement
		scope, confinement = p.Confine()
		defer confinement.End()
	}
	if p.Watching(call.Name.Text) {
		defer p.Begin("recursion", call.Name.Text).End()
	}
	call.Units = 2
	site, began, width := call.Name.Key(call.Code, &call.Call).Site(), host.Now(), 1
	if p.Refresh(began); p.Lends() {
		width = min(p.Width(), call.Width)
	}
	r, home := host.Borrow[recursion[A, R]]()
	if r.fn, r.pool, r.scope, r.began, r.shyFor = fn, p, scope, began, 0; len(r.stacks) != width {
		r.stacks = make([]atomic.Pointer[Stack[A, R]], width)
	}
	history, wantsHelp := site.History(), false
	if !host.Race {
		r.shyFor, wantsHelp = history.Shyness(&call.Call, p.Awake())
	}
	first, s := &r.first, r.stackAt(0)
	s.fn, first.arg, first.thief = fn, arg, s
	func() {
		defer r.close()
		s.run(first)
	}()
	now := host.Now()
	took := host.Elapsed(began, now)
	if s.stride > 2*shyDepth && took < 2*cost.WakeTime { // It is brief, and with such short leaves would soon notice an overrun.
		call.Kind = cost.Blocks
	}
	if wantsHelp && width > 1 {
		call.WantedMore(history, 1, began, now)
	}
	if next, learnt := history.AfterRecursion(&call.Call, took, r.stocked != nil, now); learnt {
		site.Store(next)
	}
	sched.Deliver(r.failure.Load())
	result := first.result
	if r.stocked == nil && len(s.args) <= 4*shyDepth { // Nobody else has seen it.
		clear(s.args)
		r.first, r.fn, s.fn, r.scope = theft[A, R]{}, nil, nil, nil
		home.Put(r)
	}
	return result
}

// open is called before the first fork is published.
func (r *recursion[A, R]) open() {
	r.stocked, r.priority = sched.NewBitmap(len(r.stacks)), r.scope.Priority()
	r.source.Init(r.pool, r, r.scope)
	r.source.TakePart()
}

// recursion is one call of Run. It is also the server that its helpers visit.
type recursion[A, R any] struct {
	fn       func(s *Stack[A, R], arg A) R
	pool     *sched.Pool
	scope    *sched.Scope
	first    theft[A, R]
	priority sched.Priority
	began    time.Duration
	shyFor   time.Duration                 // How long it runs before it calls for help.
	stacks   []atomic.Pointer[Stack[A, R]] // The first is the caller's.
	// stocked has every stack with a fork to steal, and some others: only a thief removes those.
	// It is nil until the recursion is opened to helpers.
	stocked sched.Bitmap
	failure atomic.Pointer[sched.Panic]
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

func (r *recursion[A, R]) fail(failure *sched.Panic) {
	if !r.failure.CompareAndSwap(nil, failure) {
		r.failure.Load().StandFor(failure)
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
	if r.stocked == nil {
		return
	}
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
