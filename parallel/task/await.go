package task

import (
	"context"
	"errors"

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
	return t.group.board.source.Await(ctx, w)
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
