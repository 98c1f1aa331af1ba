package stream

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spindle/spindle/internal/atomic"

	"github.com/spindle/spindle/internal/link"
	"github.com/spindle/spindle/parallel/task"
	"github.com/spindle/spindle/pool"
)

// Event is a point in a stream, as the future of the time at which the stream gets
// there. So it can be queried and waited for, and tasks can run [task.After] it. It
// fails if the stream has failed.
type Event struct{ *task.Future[time.Time] }

// Record queues an event. If the pool is closed, the event fails with [task.ErrClosed].
func (s *Stream) Record() Event {
	future, resolve := task.NewPromise[time.Time](s.events)
	if h, err := s.enqueue(&item{action: recordAction(resolve)}); err != nil {
		resolve(time.Time{}, err)
	} else {
		link.Back(future, backer(h))
	}
	return Event{future}
}

// backer is the work up to an event.
type backer Handle

func (b backer) Await(ctx context.Context) error { return Handle(b).await(ctx) }

func (b backer) Blocker() link.Future {
	if g := b.stream.gate.Load(); g != nil {
		return g.opened
	}
	return nil
}

func (b backer) Raise(priority pool.Priority) {
	s := b.stream
	s.mu.Lock()
	needed := priority > s.priority && s.progress.ended.Load() < b.number
	if needed {
		s.raisedFor = max(s.raisedFor, b.number)
		s.rank.Store(max(s.rank.Load(), int32(priority)))
	}
	s.mu.Unlock()
	if g := s.gate.Load(); needed && g != nil {
		link.Raise(g.opened, priority)
	}
	if needed && s.state.Load() == queued {
		s.source.Advertise(s.urgency())
	}
}

type recordAction func(time.Time, error)

func (resolve recordAction) perform(skipped error) error {
	resolve(time.Now(), skipped)
	return nil
}

// Since returns the time from an earlier event to this one. Both must be done.
func (e Event) Since(earlier Event) (time.Duration, error) {
	if !e.Done() || !earlier.Done() {
		return 0, errors.New("stream: Since needs two events that are done")
	}
	if err := cmp.Or(earlier.Err(), e.Err()); err != nil {
		return 0, err
	}
	return e.Value().Sub(earlier.Value()), nil
}

// Outcome is an [Event] or a [*task.Future], from any stream, group or pool.
type Outcome interface {
	task.Dependency
	Done() bool
	Err() error
}

// WaitFor makes later work on the stream wait for o, and fail if o does. It does
// not block, and the waiting stream holds no worker.
func (s *Stream) WaitFor(o Outcome) error {
	if o == nil || o == Outcome(Event{}) {
		return errors.New("stream: WaitFor was given nil, or an event that was not recorded")
	}
	g := &gate{outcome: o}
	g.opened = task.Spawn(s.events, func(*task.Task) (struct{}, error) {
		g.open.Store(true)
		s.resume(g)
		return struct{}{}, nil
	}, task.After(o), task.Regardless(), task.Priority(s.priority))
	err := g.opened.Err()
	if err == nil {
		_, err = s.enqueue(&item{action: g})
	}
	return err
}

// gate holds a stream back until an outcome is known.
type gate struct {
	outcome Outcome
	opened  *task.Future[struct{}] // The task that opens it.
	open    atomic.Bool
}

func (g *gate) perform(error) error { return link.Err(g.outcome) }

// stallAt gives the runner up at a gate. The stream says where it is and then looks at the
// gate, and whoever opens that does the reverse.
func (s *Stream) stallAt(g *gate) {
	s.state.Store(stalled)
	if s.gate.Store(g); g.open.Load() {
		s.resume(g)
		return
	}
	link.Raise(g.opened, s.urgency())
	s.source.Rally()
}

func (s *Stream) resume(g *gate) {
	if s.gate.CompareAndSwap(g, nil) {
		s.queue()
	}
}

// stuck reports whether the stream is stalled behind a promise.
func (s *Stream) stuck() bool {
	g := s.gate.Load()
	return g != nil && link.Stuck(g.opened)
}
