package fork

import (
	"github.com/spindle/spindle/internal/atomic"
	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/sched"
)

// theft is a fork that another participant runs.
type theft[A, R any] struct {
	arg           A
	result        R
	thief, victim *Stack[A, R]
	within        *theft[A, R] // What the victim was running.
	outer         *theft[A, R] // What the thief was.
	done          atomic.Bool
}

// await helps with the forks of a stolen call, and only with those, until it is done.
func (s *Stack[A, R]) await(t *theft[A, R]) {
	r := s.recursion
	for !t.done.Load() {
		var next *theft[A, R]
		s.awaiting.Store(t)
		r.watch()
		r.pool.Join(&s.alarm, cost.SpinTime, func() bool {
			next = s.stealWithin(t)
			return next != nil || t.done.Load()
		})
		if s.awaiting.Store(nil); next != nil {
			s.run(next)
		}
	}
	sched.Raise(r.failure.Load())
}

// stealWithin takes a fork from t's thief or, if that is waiting too, from its thief in turn.
func (s *Stack[A, R]) stealWithin(t *theft[A, R]) *theft[A, R] {
	// The chain is a ring for a moment, when one of its waiters has just stolen.
	for steps := len(s.recursion.stacks); steps > 0 && t != nil && !t.done.Load(); steps-- {
		if t.thief.stealable.Load() {
			if taken := s.steal(t.thief, t); taken != nil {
				return taken
			}
		}
		t.thief.poke()
		inner := t.thief.awaiting.Load()
		if t.done.Load() {
			break // The thief may have gone on to wait for something else.
		}
		t = inner
	}
	return nil
}

// steal takes the victim's oldest fork, provided that it is part of within, if
// that is not nil. A thief has no older forks left, so it is until within is done.
func (s *Stack[A, R]) steal(victim *Stack[A, R], within *theft[A, R]) (t *theft[A, R]) {
	r := s.recursion
	victim.mu.Lock()
	defer victim.mu.Unlock()
	if victim.stolen < victim.public && (within == nil || !within.done.Load()) && !r.closed.Load() {
		t = &theft[A, R]{arg: victim.args[victim.stolen], thief: s, outer: s.running.Load(), victim: victim, within: victim.running.Load()}
		victim.thefts = append(victim.thefts, t)
		victim.stolen++
	}
	if victim.stolen >= victim.public {
		victim.stealable.Store(false)
		r.stocked.Set(victim.index, false)
		victim.poke()
	}
	return t
}

// run makes a call that this participant has stolen, or the first call of all.
func (s *Stack[A, R]) run(t *theft[A, R]) {
	floor := s.floor
	s.running.Store(t)
	s.floor, s.private = s.top, s.top
	s.stride, s.limit, s.eager = 0, s.top, eagerForks
	var failure *sched.Panic
	defer func() {
		s.floor = floor
		if s.running.Store(t.outer); failure != nil {
			s.recursion.fail(failure)
		}
		if t.done.Store(true); t.victim != nil {
			t.victim.alarm.Notify()
		}
	}()
	sched.Catch(t.call, &failure)
}

// call makes the call on the thief's stack.
func (t *theft[A, R]) call() {
	s := t.thief
	if t.result = s.fn(s, t.arg); s.top != s.floor {
		panic("task: the function returned without joining all its forks")
	}
}
