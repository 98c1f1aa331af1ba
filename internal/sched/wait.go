package sched

import (
	"context"
	"time"

	"github.com/spindle/spindle/internal/atomic"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
)

// Signal lets goroutines sleep in [Pool.Await] until a condition holds. The
// zero value is ready, and must not be copied.
type Signal struct {
	sleepers atomic.Int32
	mu       host.Mutex
	cond     host.Cond
}

// Notify makes sleepers check their conditions again, and reports whether there
// were any. Call it after the atomic write that may satisfy one.
func (s *Signal) Notify() bool {
	if s.sleepers.Load() == 0 {
		return false
	}
	s.broadcast()
	return true
}

func (s *Signal) broadcast() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cond.Broadcast()
}

// Await returns nil once done reports true, or the context's error if that comes
// first. It spins briefly, then sleeps on s. If the caller is a worker, another
// takes over its share of the backlog meanwhile.
func (p *Pool) Await(ctx context.Context, s *Signal, done func() bool) error {
	// The waiter does no work, so it soon lets a worker have its P.
	for spin := (Spinner{}); !done(); {
		if p.procs.Load() == 1 || !spin.Wait(cost.SpinTime/2) {
			return p.sleep(ctx, s, done)
		}
		if spin.looked() && spin.spent > cost.BriefSpin/2 {
			host.Yield()
		}
	}
	return nil
}

// join is Await for work that is running on another P.
func (p *Pool) join(s *Signal, limit time.Duration, done func() bool) {
	for spin := (Spinner{}); !done(); {
		if p.procs.Load() == 1 || !spin.Wait(limit) {
			_ = p.sleep(context.Background(), s, done)
			return
		}
	}
}

// poll is for the few waits that nothing can signal. It yields while pending holds,
// and sleeps a little longer each time if it may.
func poll(pending, maySleep func() bool) {
	for pause := time.Microsecond; pending(); pause = min(pause+pause/4, cost.RetireAfter/10) {
		if host.Yield(); pause > cost.SpinTime && maySleep() {
			host.Sleep(pause)
		}
	}
}

func (p *Pool) sleep(ctx context.Context, s *Signal, done func() bool) (err error) {
	pending := func() bool {
		if done() {
			return false
		}
		err = ctx.Err()
		return err == nil
	}
	Block(func() {
		if p.parent == nil && host.InBubble() {
			// It is fatal to wake a goroutine in a synctest bubble from outside it.
			// Spares may have been started in the bubble, and need its clock to move.
			poll(pending, func() bool { return p.backlog.spares.Load() > 0 })
			return
		}
		if ctx.Done() != nil {
			defer context.AfterFunc(ctx, s.broadcast)()
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.cond.L == nil {
			s.cond.L = &s.mu
		}
		// The sleeper counts itself and then checks; the notifier writes and then counts.
		s.sleepers.Inc()
		defer s.sleepers.Dec()
		for pending() {
			noteIdle(host.Now())
			s.cond.Wait()
		}
	})
	return err
}
