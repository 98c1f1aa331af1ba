package stream

import (
	"context"

	"github.com/spindle/spindle/internal/atomic"

	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
	"github.com/spindle/spindle/parallel/task"
	"github.com/spindle/spindle/pool"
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
type epoch struct{ failure atomic.Pointer[failure] }

// failure applies to the item with that number and to the rest of its epoch.
type failure struct {
	number int64
	err    error
	panic  *pool.Panic // The one that err comes from, if any.
	heard  atomic.Bool
}

// progress is how far a stream has got, by the numbers of its items.
type progress struct {
	started host.Counter
	ended   atomic.Int64
	_       host.Pad
	signal  sched.Signal // A waiter's key is its item, so it sleeps through the earlier ones.
	_       host.Pad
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
	f := h.epoch.failure.Load()
	if !f.heard.Swap(true) {
		f.panic.Heard()
		retain(h.stream, f, false)
	}
	return f.err
}

// Wait returns Err once the work has ended, or the error of ctx. The caller runs
// the stream up to that item meanwhile, if nobody else is, as [task.Group.Wait] describes.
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
	if s.state.Load() == running && sched.Inside().Within(&s.source) {
		return task.ErrSelfWait
	}
	_, err := s.source.Await(ctx, sched.Wait{Goal: (*upTo)(s), Key: h.number, Whole: true, Priority: s.urgency()})
	return err
}
