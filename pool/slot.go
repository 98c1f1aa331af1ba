package pool

import (
	"github.com/spindle/spindle/callable"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
)

// Slot is a hold on one worker. It belongs to one goroutine at a time, and must
// not be copied. The zero value holds nothing.
//
// Everything before Fill happens before the callable, and the callable happens
// before Wait or Release returns.
type Slot struct{ hold sched.Hold }

// TryAcquire takes up to len(slots) free workers without blocking, puts them at
// the front of slots, and returns how many it got, perhaps none. The callable
// in slots[i] gets the worker id i+1, which leaves 0 for the caller.
func (p *Pool) TryAcquire(slots []Slot) (got int) {
	for i := range slots {
		if slots[i].hold.Held() {
			panic("pool: the Slot still holds a worker; call Release first")
		}
	}
	p.engine().Refresh(host.Now())
	for got < len(slots) && slots[got].hold.Acquire(p.engine(), got+1) {
		got++
	}
	return got
}

// Fill hands c to the worker, waking it if need be, and returns at once. Loops and
// tasks that c starts run on the slot's pool, unless they name another.
func (s *Slot) Fill(c callable.Callable) {
	switch {
	case c == nil:
		panic("pool: Fill's callable is nil")
	case !s.hold.Held():
		panic("pool: Fill on a Slot that holds no worker")
	case s.hold.Filled():
		panic("pool: Fill on a Slot that is filled; call Wait first")
	}
	s.hold.Fill(c)
}

// TakeBack empties the slot and reports true if the worker has not started the
// callable, which then never runs.
func (s *Slot) TakeBack() bool { return s.hold.TakeBack() != nil }

// Done reports whether the slot has no unfinished work.
func (s *Slot) Done() bool { return s.hold.Done() }

// Wait returns once the callable has run, and the slot can be filled again. If
// the worker has not started, Wait runs the callable itself. If the callable
// panicked, Wait panics with a [*Panic]; if it called runtime.Goexit, so does Wait.
func (s *Slot) Wait() { sched.Deliver(s.hold.Wait()) }

// Release gives the worker back. Work that was not waited for is taken back if
// it has not started, and otherwise joined, with any panic dropped. So a deferred
// Release is safe when the caller itself panics. It does nothing on an empty Slot.
func (s *Slot) Release() { s.hold.Release() }
