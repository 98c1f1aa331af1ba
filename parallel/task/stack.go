package task

import (
	"context"
	"time"

	"github.com/spindle/spindle/internal/atomic"

	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
	"github.com/spindle/spindle/pool"
)

const (
	// publishEvery is how often a stack wants to show its forks to thieves. Doing
	// so costs about 100 ns, counting the joins that then take the lock.
	publishEvery = 4 * time.Microsecond
	// maxStride is the most forks in between, however quickly they come.
	maxStride = 1024
	// eagerForks is how many of its first forks a stack shows at once: they are the
	// largest, and may all come before a long leaf.
	eagerForks = 16
	// shyDepth bounds the forks that stay hidden because the recursion was short last time.
	shyDepth = 64
)

// Stack holds the calls that one participant of [Recurse] has forked and not yet
// joined. Only the goroutine that it was given to may use it.
type Stack[A, R any] struct {
	fn        func(s *Stack[A, R], arg A) R
	args      []A
	private   int // args from here up are unknown to thieves.
	countdown int // Forks until the next publish.

	floor         int // args below here belong to a call that is waiting.
	stride, eager int
	publishedAt   time.Duration
	recursion     *recursion[A, R]
	seat          *seat[A, R]
	_             host.Pad

	poked     atomic.Bool // A thief found nothing, or a call has panicked.
	_         host.Pad
	stealable atomic.Bool // stolen < len(public)
	awaiting  atomic.Pointer[theft[A, R]]
	_         host.Pad
	mu        host.Mutex
	public    []A
	stolen    int // public[:stolen] have been taken.
	thefts    []*theft[A, R]
	_         host.Pad
}

// theft is a fork that another participant runs.
type theft[A, R any] struct {
	arg    A
	result R
	thief  *Stack[A, R]
	done   atomic.Bool
}

// Fork notes a call of the recursion's function, which an idle worker may take.
// The function must Join each of its forks before it returns.
func (s *Stack[A, R]) Fork(arg A) {
	s.args = append(s.args, arg)
	if s.countdown--; s.countdown < 0 {
		s.publish()
	}
}

// Join returns the result of the latest fork that has not been joined. It makes
// the call itself, unless another worker has taken it.
func (s *Stack[A, R]) Join() R {
	if s.poked.Load() {
		s.publish()
	}
	top := len(s.args) - 1
	if top < s.private {
		return s.joinPublic(top)
	}
	arg := s.args[top]
	s.args = s.args[:top]
	return s.fn(s, arg)
}

func (s *Stack[A, R]) publish() {
	r, now := s.recursion, host.Now()
	if s.poked.Load() {
		s.poked.Store(false)
	}
	sched.Raise(r.failure.Load())
	switch gap := host.Elapsed(s.publishedAt, now); {
	case s.eager > 0:
		s.eager--
	case gap < publishEvery:
		s.stride = min(4*s.stride+1, maxStride)
	default:
		s.stride = int(time.Duration(s.stride) * publishEvery / gap)
	}
	s.countdown, s.publishedAt = s.stride, now
	if r.shy(now) {
		// No thief will poke it yet, so a stack that may need help soon must look for itself.
		s.poked.Store(len(r.seats) > 1 && len(s.args) > shyDepth)
		s.countdown = min(s.countdown, shyDepth)
		return
	}
	s.mu.Lock()
	s.setPublic(s.args)
	s.mu.Unlock()
	s.private = len(s.args)
	r.advertise()
}

func (s *Stack[A, R]) setPublic(args []A) {
	if s.public = args; s.stealable.Load() != (s.stolen < len(args)) {
		s.stealable.Store(s.stolen < len(args))
	}
}

func (s *Stack[A, R]) joinPublic(top int) R {
	if top < s.floor {
		panic("task: Join without a Fork")
	}
	arg := s.args[top]
	s.args, s.private = s.args[:top], top
	var t *theft[A, R]
	s.mu.Lock()
	if top < s.stolen {
		last := len(s.thefts) - 1
		t, s.thefts, s.stolen = s.thefts[last], s.thefts[:last], top
	}
	s.setPublic(s.args)
	s.mu.Unlock()
	if t == nil {
		return s.fn(s, arg)
	}
	s.await(t)
	return t.result
}

// await helps with the forks of a stolen call, and only with those, until it is done.
func (s *Stack[A, R]) await(t *theft[A, R]) {
	r := s.recursion
	var next *theft[A, R]
	for {
		s.awaiting.Store(t)
		_ = r.pool.Await(context.Background(), &r.signal, func() bool {
			next = s.stealWithin(t)
			return next != nil || t.done.Load()
		})
		if s.awaiting.Store(nil); next == nil {
			break
		}
		s.run(next)
	}
	sched.Raise(r.failure.Load())
}

// stealWithin takes a fork from t's thief or, if that is waiting too, from its thief in turn.
func (s *Stack[A, R]) stealWithin(t *theft[A, R]) *theft[A, R] {
	for t != nil && !t.done.Load() {
		if taken := s.steal(t.thief, t); taken != nil {
			return taken
		}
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
func (s *Stack[A, R]) steal(victim *Stack[A, R], within *theft[A, R]) *theft[A, R] {
	if !victim.stealable.Load() {
		if victim != s && !victim.poked.Load() {
			victim.poked.Store(true)
		}
		return nil
	}
	victim.mu.Lock()
	defer victim.mu.Unlock()
	if victim.stolen == len(victim.public) || within != nil && within.done.Load() || !s.recursion.begin() {
		return nil
	}
	t := &theft[A, R]{arg: victim.public[victim.stolen], thief: s}
	victim.thefts = append(victim.thefts, t)
	victim.stolen++
	victim.setPublic(victim.public)
	return t
}

// run makes a call that this participant has stolen, or the first call of all.
func (s *Stack[A, R]) run(t *theft[A, R]) {
	floor := s.floor
	s.floor, s.private = len(s.args), len(s.args)
	s.stride, s.countdown, s.eager = 0, 0, eagerForks
	var failure *pool.Panic
	defer func() {
		s.floor = floor
		s.recursion.end(t, failure)
	}()
	sched.Catch(t.call, &failure)
}

// call makes the call on the thief's stack.
func (t *theft[A, R]) call() {
	s := t.thief
	if t.result = s.fn(s, t.arg); len(s.args) != s.floor {
		panic("task: the function returned without joining all its forks")
	}
}
