package stream

import (
	"errors"
	"math"

	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
	"github.com/spindle/spindle/parallel/task"
	"github.com/spindle/spindle/pool"
)

// The states of a stream. Whoever moves it from queued to running has its runner.
const (
	idle    = iota // It has no items. Whoever adds the first queues it.
	queued         // Its next item can run.
	running        // Somebody has the runner.
	stalled        // Its next item is a shut gate. Whoever opens that queues it again.
)

// maxKeptItems is the most items that an idle stream keeps room for.
const maxKeptItems = 64

var batches sched.Shelf[item]

// runner works through a stream's items.
type runner struct {
	launcher
	stream *Stream
	batch  []item // Taken from the inbox.
	next   int    // In batch.
	woke   bool   // A goroutine was woken, and is queued behind this one.

	visit *sched.Visit
	last  int64 // The number of the item to stop after.
}

// guests is a stream as its guests see it.
type guests Stream

func (s *guests) Ready(priority int64) bool {
	return s.state.Load() == queued && pool.Priority(priority) == (*Stream)(s).urgency()
}

func (s *guests) Serve(v *sched.Visit, _ int64) bool { return (*Stream)(s).run(v, math.MaxInt64) }
func (*guests) Leave(*sched.Visit)                   {}

// upTo is a stream as a goal, whose key is the number of an item.
type upTo Stream

func (s *upTo) Reached(number int64) bool { return s.progress.ended.Load() >= number }
func (s *upTo) Signal() *sched.Signal     { return &s.progress.signal }
func (*upTo) Leave(*sched.Visit)          {}

func (s *upTo) Ready(int64) bool {
	return s.state.Load() == queued || s.gate.Load() != nil && !s.gateKept.Load()
}

// Serve runs the stream or, if that is stalled, what it is waiting for. One waiter is enough for that.
func (s *upTo) Serve(v *sched.Visit, number int64) bool {
	if (*Stream)(s).run(v, number) {
		return true
	}
	g := s.gate.Load()
	if g == nil || s.gateKept.Swap(true) {
		return false
	}
	defer func() {
		s.gateKept.Store(false)
		s.source.Rally()
	}()
	v.Found((*Stream)(s).urgency())
	v.Dismiss()
	if s.Reached(number) {
		return true
	}
	if _, err := g.opened.Wait(v.Context()); errors.Is(err, task.ErrSelfWait) {
		v.Fail(err)
	}
	return true
}

// run runs items up to the given number, and reports false if it could not have the runner.
func (s *Stream) run(v *sched.Visit, last int64) bool {
	if s.state.Load() != queued || !s.state.CompareAndSwap(queued, running) {
		return false
	}
	r := &s.runner
	r.visit, r.last = v, last
	v.Found(s.urgency())
	var panicked *pool.Panic
	defer func() {
		if panicked != nil {
			r.end(panicked)
		}
		woke := r.woke
		r.visit, r.woke = nil, false
		if r.handOn() || woke {
			host.Yield()
		}
	}()
	sched.Catch(r.runItems, &panicked)
	return true
}

// runItems runs items until the turn is over, the batch is used up, or a gate is shut.
func (r *runner) runItems() {
	s := r.stream
	if r.next == len(r.batch) {
		r.refill()
	}
	for r.next < len(r.batch) && !r.woke && s.progress.started.Load() < r.last {
		it := &r.batch[r.next]
		if g, ok := it.action.(*gate); ok && !g.open.Load() {
			return
		}
		s.progress.started.Bump(false)
		r.visit.SetPriority(s.urgency())
		err := r.perform(it)
		if r.next+1 == len(r.batch) {
			r.visit.Finishing()
		}
		if r.end(err); !r.visit.Continue() || s.valve.Stalled() {
			return
		}
	}
}

func (r *runner) refill() {
	s := r.stream
	s.mu.Lock()
	r.batch, s.inbox, r.next = s.inbox, r.batch[:0], 0
	s.mu.Unlock()
}

// handOn gives the runner up, and reports whether that woke a producer.
func (r *runner) handOn() bool {
	s, left := r.stream, len(r.batch)-r.next
	var ahead *gate
	if left > 0 {
		ahead, _ = r.batch[r.next].action.(*gate)
	}
	s.mu.Lock()
	if s.raisedFor != 0 && s.progress.ended.Load() >= s.raisedFor {
		s.raisedFor = 0
		s.rank.Store(int32(s.priority))
	}
	if left += len(s.inbox); left == 0 {
		r.batch, r.next, s.inbox = shelve(r.batch), 0, shelve(s.inbox)
		s.active = false
		s.state.Store(idle)
	}
	s.mu.Unlock()
	if ahead != nil {
		s.stallAt(ahead)
	} else if left > 0 {
		s.queue()
	}
	return s.valve.Drained(int64(left))
}

// shelve empties a list of items, and lets other streams have it if it is long.
func shelve(items []item) []item {
	if cap(items) <= maxKeptItems {
		return items[:0]
	}
	batches.Put(items)
	return nil
}

// grown returns a full list of items with room for more.
func grown(items []item) []item {
	if len(items) >= maxKeptItems/2 {
		if room := batches.Take(len(items)); room != nil {
			return append(room[:0], items...)
		}
	}
	return items
}

func (s *Stream) queue() {
	s.state.Store(queued)
	s.source.Advertise(s.urgency())
}

func (r *runner) perform(it *item) error {
	var skipped error
	if f := it.epoch.failure.Load(); f != nil {
		skipped = f.err
	}
	if it.action != nil {
		return it.action.perform(skipped)
	}
	if skipped == nil {
		r.launch(r.stream.pool, r.visit.Scope(), it)
	}
	return nil
}

// end finishes the current item, and fails its epoch if err is the first error.
func (r *runner) end(err error) {
	s, it := r.stream, &r.batch[r.next]
	if e := it.epoch; err != nil && e.failure.Load() == nil {
		f := &failure{number: s.progress.ended.Load() + 1, err: err, panic: sched.PanicIn(err)}
		if _, passedOn := it.action.(*gate); f.panic != nil && !passedOn {
			f.panic.Watch()
		}
		retain(s, f, true)
		e.failure.Store(f)
	}
	r.kernel, it.kernel, it.action, it.epoch = nil, nil, nil, nil
	r.next++
	r.woke = s.progress.signal.Reach(s.progress.ended.Inc()) || r.woke
}
