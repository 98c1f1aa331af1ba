package task

import (
	"context"
	"errors"
	"math/bits"
	"slices"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/link"
	"github.com/spindle/spindle/internal/sched"
	"github.com/spindle/spindle/pool"
)

func taskOf(f link.Future) *Task { return f.(Dependency).task() }

func init() {
	link.Raise = func(f link.Future, priority pool.Priority) { taskOf(f).raise(priority) }
	link.Stuck = func(f link.Future) bool { return taskOf(f).stuck() }
	link.Err = func(f link.Future) error {
		if failure := taskOf(f).failure.Load(); failure != nil {
			return failure.err
		}
		return nil
	}
	link.Back = func(promise link.Future, backer link.Backer) {
		t := taskOf(promise)
		t.mu.Lock()
		defer t.mu.Unlock()
		if !t.ended() {
			t.details().backer = backer
		}
	}
}

// lookBack is how many unfinished dependencies a waiter looks through for a ready one.
const lookBack = 64

// blocker returns what t waits for: an unfinished dependency, a ready one if
// possible, or the work behind a promise.
func (t *Task) blocker() (before *Task, backer link.Backer) {
	if t.state.Load() != waiting {
		return nil, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.extra == nil {
		return nil, nil
	}
	inputs := t.extra.inputs
	for i := len(inputs) - 1; i >= 0 && len(inputs)-i <= lookBack; i-- {
		if last := len(inputs) - 1; inputs[i].ended() {
			inputs[i], inputs[last] = inputs[last], nil
			inputs = inputs[:last]
		} else if inputs[i].group != t.group && t.group.ctx.Err() != nil {
			continue // Its relay has given up.
		} else if state := inputs[i].state.Load(); state == ready {
			before = inputs[i]
			break
		} else if before == nil || state == waiting && inputs[i].pending.Load() > 0 {
			before = inputs[i]
		}
	}
	t.extra.inputs = inputs
	return before, t.extra.backer
}

// trail is a task and the dependencies that lead back from it.
type trail struct {
	path []*Task
	// ctx is the waiter's. Once the trail has left a group, it also ends with that group's.
	ctx    context.Context
	cancel func()
	stops  map[<-chan struct{}]func() bool
}

// end follows the trail to a task that waits for no other, and returns that. In a
// cycle, which only Respawn can make, it returns a task that still has a blocker.
func (tr *trail) end() (last *Task, backer link.Backer, cyclic bool) {
	for {
		n := len(tr.path)
		if last = tr.path[n-1]; n > 1 && last.ended() {
			tr.path = tr.path[:n-1]
			continue
		}
		before, backer := last.blocker()
		// Comparing with one earlier task finds any cycle before the trail has tripled.
		if cyclic = before == tr.path[1<<(bits.Len(uint(n))-1)-1]; before == nil || cyclic {
			return last, backer, cyclic
		}
		if tr.path = append(tr.path, before); before.group != last.group && tr.ctx != nil {
			tr.endWith(last.group.ctx)
		}
	}
}

func (tr *trail) endWith(ctx context.Context) {
	if ctx.Done() == nil || tr.stops[ctx.Done()] != nil {
		return
	}
	if tr.cancel == nil {
		tr.ctx, tr.cancel = context.WithCancel(tr.ctx)
		tr.stops = map[<-chan struct{}]func() bool{}
	}
	tr.stops[ctx.Done()] = context.AfterFunc(ctx, tr.cancel)
}

func (tr *trail) close() {
	for _, stop := range tr.stops {
		stop()
	}
	if tr.cancel != nil {
		tr.cancel()
	}
}

// stuck reports whether t is behind a promise that only a user can resolve.
func (t *Task) stuck() bool {
	for seen := map[*Task]bool{}; !seen[t]; {
		seen[t] = true
		last, backer, _ := (&trail{path: []*Task{t}}).end()
		if backer == nil {
			return last.promised && !last.ended()
		}
		if f := backer.Blocker(); f != nil {
			t = taskOf(f)
		}
	}
	return false
}

// await returns once t has ended. The caller runs t, and what t waits for, if it can.
func (t *Task) await(ctx context.Context) error {
	for !t.ended() {
		var err error
		if t.state.Load() == waiting {
			err = t.awaitTrail(ctx)
		} else {
			_, err = t.awaitAlone(ctx, untilBlocked)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// awaitTrail returns nil once t has ended, or a group on the way has been cancelled.
func (t *Task) awaitTrail(ctx context.Context) (err error) {
	tr := trail{path: []*Task{t}, ctx: ctx}
	defer tr.close()
	for err == nil && !t.ended() {
		last, backer, cyclic := tr.end()
		key, worked := untilBlocked, true
		if cyclic {
			key = untilEnded
		}
		if backer != nil {
			err = backer.Await(tr.ctx)
		} else {
			worked, err = last.awaitAlone(tr.ctx, key)
		}
		if err == nil && !worked && last != t && !last.group.board.source.Holds() { // The workers have it in hand.
			t.group.pool.Rest(ctx, t.signal(), cost.StallTime, t.ended)
		}
	}
	if errors.Is(err, context.Canceled) {
		return ctx.Err()
	}
	return err
}

func (t *Task) awaitAlone(ctx context.Context, key int64) (worked bool, err error) {
	inGroup, inTask := t.surrounds()
	if inTask {
		return false, ErrSelfWait
	}
	// A task that runs here cannot be abandoned when some other context ends.
	w := sched.Wait{Goal: (*awaited)(t), Key: key, Inline: inGroup && ctx.Done() == t.group.ctx.Done()}
	return t.group.board.source.Await(ctx, &w)
}

// surrounds reports whether the caller is inside a task of t's group, and whether that is t.
func (t *Task) surrounds() (inGroup, inTask bool) {
	started := t.state.Load() == running
	for v := range sched.Inside().Visits {
		if l := laneOf(v); l != nil && l.group == t.group {
			if inGroup, inTask = true, l.current == t; inTask || !started {
				break
			}
		}
	}
	return inGroup, inTask
}

func (t *Task) signal() *sched.Signal {
	if t.alarm.Load() == nil {
		t.alarm.CompareAndSwap(nil, new(sched.Signal))
	}
	return t.alarm.Load()
}

// ring tells those that wait for the task that its state has changed, and reports whether any slept.
func (t *Task) ring() bool {
	alarm := t.alarm.Load()
	return alarm != nil && alarm.Notify()
}

// awaited is a task as a goal: its waiter runs that task alone.
type awaited Task

// The keys of that goal.
const (
	untilBlocked int64 = iota // It has ended, or has respawned after others.
	untilEnded
)

func (t *awaited) Signal() *sched.Signal { return (*Task)(t).signal() }
func (t *awaited) Ready(int64) bool      { return t.state.Load() == ready }
func (*awaited) Leave(v *sched.Visit)    { leave(v) }

func (t *awaited) Reached(key int64) bool {
	if (*Task)(t).ended() {
		return true
	}
	if key == untilEnded || t.pending.Load() == 0 {
		return false
	}
	before, _ := (*Task)(t).blocker()
	return before != nil
}

func (t *awaited) Serve(v *sched.Visit, _ int64) bool {
	if !t.Ready(0) {
		return false
	}
	l := t.group.enter(v, pool.High, pool.Low)
	claimed := l.take(job{task: (*Task)(t)})
	l.tidy()
	return l.work(claimed)
}

// raise gives t, and all that it waits for, at least that priority.
func (t *Task) raise(priority pool.Priority) {
	for todo := []*Task{t}; len(todo) > 0; {
		t, todo = todo[len(todo)-1], todo[:len(todo)-1]
		var backer link.Backer
		t.mu.Lock()
		raised := t.priority() < priority && !t.ended()
		if raised {
			if t.rank.Store(int32(priority)); t.extra != nil {
				todo, backer = append(todo, t.extra.inputs...), t.extra.backer
			}
		}
		t.mu.Unlock()
		if backer != nil {
			backer.Raise(priority)
		}
		if raised && t.state.Load() == ready { // Whichever of its jobs is taken first runs it.
			t.group.board.post(nil, job{task: t}, priority)
		}
	}
}

// raiseNodes does that for a graph, whose nodes are in an order that respects the edges.
func raiseNodes(sorted []*Task) {
	for _, t := range slices.Backward(sorted) {
		for s := range t.next.all {
			t.rank.Set(max(t.rank.Load(), s.rank.Load()))
		}
	}
}
