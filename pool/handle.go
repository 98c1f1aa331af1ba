package pool

import (
	"github.com/spindle/spindle/callable"
)

// Slot is a hold on one worker. It belongs to one goroutine at a time, and must
// not be copied. The zero value holds nothing.
//
// Everything before Fill happens before the callable, and the callable happens
// before Wait or Release returns.
type Slot struct {
	slot   *slot
	ticket uint64
	id     int
	tenure tenure
	filled bool
}

// TryAcquire takes up to len(slots) free workers without blocking, puts them at
// the front of slots, and returns how many it got, perhaps none. The callable
// in slots[i] gets the worker id i+1, which leaves 0 for the caller.
func (p *Pool) TryAcquire(slots []Slot) int {
	for i := range slots {
		slots[i].mustBeEmpty()
	}
	crew, got := p.Crew(), 0
	for id := 1; id < crew.Width() && got < len(slots); id++ {
		s := crew.slotFor(id)
		if ticket, ok := s.acquire(); ok {
			slots[got] = Slot{slot: s, ticket: ticket, id: got + 1}
			got++
		}
	}
	return got
}

func (s *Slot) mustBeEmpty() {
	if s.slot != nil {
		panic("pool: the Slot still holds a worker; call Release first")
	}
}

// Fill hands c to the worker, waking it if need be, and returns at once.
func (s *Slot) Fill(c callable.Callable) {
	switch {
	case c == nil:
		panic("pool: Fill's callable is nil")
	case s.slot == nil:
		panic("pool: Fill on a Slot that holds no worker")
	case s.filled:
		panic("pool: Fill on a Slot that is filled; call Wait first")
	}
	s.filled = true
	s.slot.fill(s.ticket, c, s.id, s.tenure)
}

// TakeBack empties the slot and reports true if the worker has not started the
// callable, which then never runs.
func (s *Slot) TakeBack() bool { return s.takeBack() != nil }

func (s *Slot) takeBack() callable.Callable {
	if !s.filled {
		return nil
	}
	work, ok := s.slot.takeBack(s.ticket)
	s.filled = !ok
	return work
}

// Done reports whether the slot has no unfinished work.
func (s *Slot) Done() bool { return !s.filled || s.slot.phase(s.ticket) >= finished }

// Wait returns once the callable has run, and the slot can be filled again. If
// the worker has not started, Wait runs the callable itself. If the callable
// panicked, Wait panics with a [*Panic]; if it called runtime.Goexit, so does Wait.
func (s *Slot) Wait() {
	var failure *Panic
	if work := s.takeBack(); work != nil {
		Catch(work, s.id, &failure)
	} else {
		failure = s.join()
	}
	if s.tenure == borrowed {
		s.Release()
	}
	failure.Raise()
}

// Release gives the worker back. Work that was not waited for is taken back if
// it has not started, and otherwise joined, with any panic dropped. So a deferred
// Release is safe when the caller itself panics. It does nothing on an empty Slot.
func (s *Slot) Release() {
	if s.slot == nil {
		return
	}
	if s.filled && !s.TakeBack() {
		_ = s.join()
	}
	s.slot.release(s.ticket)
	s.slot = nil
}

func (s *Slot) join() (failure *Panic) {
	if !s.filled {
		return nil
	}
	phase := s.slot.phase(s.ticket)
	if phase < finished {
		s.slot.pool.join(&s.slot.joined, s.Done)
		phase = s.slot.phase(s.ticket)
	}
	s.filled = false
	if phase == failed {
		failure, s.slot.failure = s.slot.failure, nil
	}
	return failure
}
