package pool

import (
	"context"
	"runtime"
	"sync"
	"time"

	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/clock"
	"github.com/spindle/spindle/internal/cpu"
)

const (
	// joinSpin is how long a holder spins for work that is running. The last piece
	// of a loop is shorter than this unless one iteration is long.
	joinSpin = 50 * time.Microsecond
	// awaitSpin is how long Await spins. It is short because the waiter does no
	// work, and a worker could use its CPU.
	awaitSpin = 20 * time.Microsecond
	// politeAfter is when Await starts to yield between looks.
	politeAfter = 2 * time.Microsecond
)

// Signal lets goroutines sleep in [Pool.Await] until a condition holds. The
// zero value is ready, and must not be copied.
type Signal struct {
	sleepers atomic.Int32
	mu       sync.Mutex
	cond     sync.Cond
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
	if p.spin(awaitSpin, politeAfter, done) {
		return nil
	}
	return p.sleep(ctx, s, done)
}

func (p *Pool) join(s *Signal, done func() bool) {
	if !p.spin(joinSpin, joinSpin, done) {
		_ = p.sleep(context.Background(), s, done)
	}
}

func (p *Pool) spin(limit, yieldAfter time.Duration, done func() bool) bool {
	if !canSpin || p.procs.Load() == 1 {
		return done()
	}
	var began time.Duration
	// The count ends the spin where the clock stands still: no round takes under 50 ns.
	for round := range limit / 50 {
		for range spinsPerLook {
			if done() {
				return true
			}
			cpu.Pause()
		}
		switch now := clock.Now(); {
		case round == 0:
			began = now
		case now-began >= limit:
			return false
		case now-began >= yieldAfter:
			runtime.Gosched()
		}
	}
	return false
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
		if p.parent == nil && clock.InBubble() {
			// It is fatal to wake a goroutine in a synctest bubble from outside it.
			for pause := time.Microsecond; pending(); pause = min(2*pause, time.Second) {
				// Spares may have been started in the bubble, and need its clock to move.
				if runtime.Gosched(); p.backlog.spares.Load() > 0 {
					time.Sleep(pause)
				}
			}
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
			s.cond.Wait()
		}
	})
	return err
}
