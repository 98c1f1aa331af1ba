package stream

import (
	"cmp"
	"errors"
	"time"

	"github.com/spindle/spindle/internal/atomic"

	"github.com/spindle/spindle/parallel/task"
)

// Event is a point in a stream, as the future of the time at which the stream gets
// there. So it can be queried and waited for, and tasks can run [task.After] it. It
// fails if the stream has failed.
type Event struct{ *task.Future[time.Time] }

// Record queues an event. If the pool is closed, the event fails with [task.ErrClosed].
func (s *Stream) Record() Event {
	future, resolve := task.NewPromise[time.Time](s.events)
	if _, err := s.enqueue(&item{action: recordAction(resolve)}); err != nil {
		resolve(time.Time{}, err)
	}
	return Event{future}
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
	Err() error
}

// WaitFor makes later work on the stream wait for o, and fail if o does. It does
// not block, and the waiting stream holds no worker.
func (s *Stream) WaitFor(o Outcome) error {
	if o == nil || o == Outcome(Event{}) {
		return errors.New("stream: WaitFor was given nil, or an event that was not recorded")
	}
	g := &gate{outcome: o}
	err := s.events.Go(func(*task.Task) error {
		if g.state.Swap(open) == stalled {
			s.schedule()
		}
		return nil
	}, task.After(o), task.Regardless(), task.Priority(s.priority))
	if err == nil {
		_, err = s.enqueue(&item{action: g})
	}
	return err
}

// gate holds a stream back until an outcome is known.
type gate struct {
	outcome Outcome
	state   atomic.Int32
}

const (
	shut    = iota
	stalled // The stream has got here; whoever opens the gate schedules it.
	open
)

func (g *gate) isOpen() bool { return g.state.Load() == open }

// stall reports false if the gate has opened.
func (g *gate) stall() bool { return g.state.CompareAndSwap(shut, stalled) }

func (g *gate) perform(error) error { return g.outcome.Err() }
