package pool

import (
	"unsafe"

	"go.uber.org/atomic"

	"github.com/spindle/spindle/callable"
	"github.com/spindle/spindle/internal/cpu"
)

// The state word is ticket<<ticketShift | presence | phase. docs/protocol.md
// explains the transitions, and internal/model checks them.
const (
	available = iota // The holder may fill it.
	filled           // The worker may start it, or the holder take it back.
	running
	finished // The holder may fill it again.
	failed   // As finished, but failure is set.

	phaseMask = 7
	asleep    = 8  // The worker is parked; whoever clears this sends it one wake.
	absent    = 16 // There is no worker; whoever clears this starts one.

	ticketShift = 5
)

// tenure says who gives a slot back.
type tenure uint8

const (
	held     tenure = iota // The holder.
	borrowed               // The holder or, once it has idled a moment, the worker.
	donated                // The worker, which has been sent to the backlog.
)

// mailbox is the line that travels between the holder and the worker. The plain
// fields are the worker's while the phase is running, and the holder's otherwise.
type mailbox struct {
	_       cpu.Align64
	state   atomic.Uint64
	work    callable.Callable
	id      int
	failure *Panic
	tenure  tenure
}

// claim is the line on which callers compete. The worker hardly touches it, so
// it stays in the cache of a caller that comes back.
type claim struct {
	_ cpu.Align64
	// hold is even while the slot is free. Its odd values are the tickets.
	hold atomic.Uint64
	wakePolicy
}

// fixture is the rest of a slot, which is seldom written.
type fixture struct {
	pool       *Pool
	index      int
	wakes      chan struct{} // Made by each worker, before it first parks.
	goroutines atomic.Int32  // Live workers: 2 while one leaves and the next starts.
	joined     Signal
}

// slot fills a 512-byte size class, which the allocator aligns to its lines.
type slot struct {
	mailbox
	_ [cpu.LineSize - unsafe.Sizeof(mailbox{})]byte
	claim
	_ [cpu.LineSize - unsafe.Sizeof(claim{})]byte
	timesheet
	crowding
	_ [cpu.LineSize - unsafe.Sizeof(timesheet{}) - unsafe.Sizeof(crowding{})]byte
	fixture
	_ [cpu.LineSize - unsafe.Sizeof(fixture{})]byte
}

func newSlot(p *Pool, index int) *slot {
	s := &slot{fixture: fixture{pool: p, index: index}}
	s.state.Store(absent)
	s.resting.Store(true)
	return s
}

// acquire makes the caller the holder, if there is none.
func (s *slot) acquire() (ticket uint64, ok bool) {
	h := s.hold.Load()
	return h + 1, h&1 == 0 && s.hold.CompareAndSwap(h, h+1)
}

// release ends the ticket's hold, unless the other side has done so.
func (s *slot) release(ticket uint64) {
	if s.hold.CompareAndSwap(ticket, ticket+1) && s.pool.backlog.wanted.Load() {
		s.pool.backlog.wanted.Store(false)
		s.pool.recheck()
	}
}

// fill publishes work. The swap both tells the worker and learns whether it is awake.
func (s *slot) fill(ticket uint64, work callable.Callable, id int, t tenure) {
	s.work, s.id, s.tenure = work, id, t
	if before := s.state.Swap(ticket<<ticketShift | filled); before&(asleep|absent) != 0 {
		s.wake(before)
	}
}

// takeBack revokes a fill that the worker has not started.
func (s *slot) takeBack(ticket uint64) (callable.Callable, bool) {
	offered := ticket<<ticketShift | filled
	if s.state.Load() != offered || !s.state.CompareAndSwap(offered, offered-filled+available) {
		return nil, false
	}
	work := s.work
	s.work = nil
	s.pool.meter.TakeBacks.Inc()
	return work, true
}

// start is the worker's side of the race with takeBack.
func (s *slot) start(state uint64) bool {
	cpu.PrepareCall(unsafe.Pointer(&s.work)) // This miss overlaps that of the CAS.
	return s.state.CompareAndSwap(state, state-filled+running)
}

// finish reports the end of the work, and whether a parked holder was woken for it.
func (s *slot) finish(ticket uint64, failure *Panic) bool {
	phase := uint64(finished)
	if s.work = nil; failure != nil {
		s.failure, phase = failure, failed
	}
	s.state.Store(ticket<<ticketShift | phase)
	return s.joined.Notify()
}

// phase is how far the ticket's work has got. A later ticket means that it finished.
func (s *slot) phase(ticket uint64) uint64 {
	if state := s.state.Load(); state>>ticketShift == ticket {
		return state & phaseMask
	}
	return finished
}

// leave marks the worker as asleep or absent, unless work has come.
func (s *slot) leave(presence uint64) bool {
	state := s.state.Load()
	return state&phaseMask != filled && s.state.CompareAndSwap(state, state|presence)
}

// retire turns a sleeping worker into an absent one, unless a wake is on its way.
func (s *slot) retire() bool {
	state := s.state.Load()
	return state&asleep != 0 && s.state.CompareAndSwap(state, state-asleep+absent)
}

// nudge wakes a sleeping worker without giving it work.
func (s *slot) nudge() {
	if state := s.state.Load(); state&asleep != 0 && s.state.CompareAndSwap(state, state-asleep) {
		s.wakes <- struct{}{}
	}
}

// wake is the duty of whoever cleared a presence bit from the state before.
func (s *slot) wake(before uint64) {
	s.noteWake()
	s.pool.meter.Wakes.Inc()
	if before&absent != 0 {
		s.spawn()
	} else {
		s.wakes <- struct{}{}
	}
	// The worker is now next in line on this P, where other Ps leave it for about
	// 100 µs. A second goroutine pushes it into the open.
	go func() {}()
}
