package stream

import (
	"context"

	"github.com/spindle/spindle/internal/atomic"

	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
	"github.com/spindle/spindle/parallel/task"
)

// State is how far a launch has got.
type State int

// The states. A launch that was skipped has Failed.
const (
	Pending State = iota
	Running
	Done
	Failed
)

func (s State) String() string { return [...]string{"pending", "running", "done", "failed"}[s] }

// Handle stands for a launch or a host function. It is a plain value, which costs
// nothing to drop. The zero Handle, which comes with a refusal, is Done.
type Handle struct {
	stream *Stream
	number int64
	epoch  *epoch
}

// epoch is the items from one reported failure to the next.
type epoch struct {
	failure atomic.Pointer[failure]
	heard   atomic.Bool
}

// failure applies to the item with that number and to the rest of its epoch.
type failure struct {
	number int64
	err    error
}

// progress is how far a stream has got, by the numbers of its items.
type progress struct {
	started host.Counter
	ended   atomic.Int64
	_       host.Pad
	_       host.Align64
	// wanted is the lowest number that anybody has waited for since the last
	// signal, or 0. So a waiter for a late item sleeps through the earlier ones.
	wanted  atomic.Int64
	waiters atomic.Int32
	signal  sched.Signal
	_       host.Pad
}

// end counts an item as ended, and reports whether that woke anybody.
func (p *progress) end() bool {
	ended := p.ended.Inc()
	if wanted := p.wanted.Load(); wanted == 0 || wanted > ended {
		return false
	}
	p.wanted.Store(0)
	return p.signal.Notify()
}

// reached asks for a signal at the given number, and then reports whether it has ended.
func (p *progress) reached(number int64) bool {
	for p.ended.Load() < number {
		wanted := p.wanted.Load()
		if wanted != 0 && wanted <= number || p.wanted.CompareAndSwap(wanted, number) {
			return p.ended.Load() >= number
		}
	}
	return true
}

// State returns how far the work has got, without waiting.
func (h Handle) State() State {
	switch {
	case h.stream == nil:
		return Done
	case h.stream.progress.ended.Load() < h.number:
		if h.stream.progress.started.Load() < h.number {
			return Pending
		}
		return Running
	}
	if f := h.epoch.failure.Load(); f != nil && f.number <= h.number {
		return Failed
	}
	return Done
}

// Err returns why the work has Failed, or else nil. A panic is a [*pool.Panic].
func (h Handle) Err() error {
	if h.State() != Failed {
		return nil
	}
	h.epoch.heard.Store(true)
	return h.epoch.failure.Load().err
}

// Wait returns Err once the work has ended, or the error of ctx. It spins for some
// microseconds, and then sleeps.
func (h Handle) Wait(ctx context.Context) error {
	if err := h.await(ctx); err != nil {
		return err
	}
	return h.Err()
}

func (h Handle) await(ctx context.Context) error {
	if h.State() >= Done {
		return nil
	}
	s := h.stream
	if w := sched.Current(); w != nil && w.Job() == sched.Job(&s.runner) {
		return task.ErrSelfWait
	}
	s.progress.waiters.Inc()
	defer s.progress.waiters.Dec()
	return s.pool.Await(ctx, &s.progress.signal, func() bool { return s.progress.reached(h.number) })
}
