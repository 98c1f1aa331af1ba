package task

import (
	"context"
	"math/bits"

	"github.com/spindle/spindle/internal/link"
)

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
