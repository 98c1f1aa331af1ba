package task

import "context"

// relay carries a dependency in from another group, unless cancellation comes
// first. It stands among that dependency's successors as a task with no group.
type relay struct {
	node Task
	to   *Task
	stop func() bool // Reports true for the one who is to deliver.
}

// newRelay returns the task to put in the place of t, which it holds a count on.
func newRelay(t *Task) *Task {
	r := &relay{to: t}
	r.node.body = r
	t.pending.Inc()
	r.stop = context.AfterFunc(t.group.ctx, r.deliver)
	return &r.node
}

// run is called, in place of queuing it, when the dependency has ended.
func (r *relay) run(*Task) error {
	if r.stop() {
		r.to.inherit(r.node.failure.Load())
		r.deliver()
	}
	return nil
}

func (r *relay) deliver() {
	if r.to.arrive() {
		r.to.group.outside.enqueue(r.to)
	}
}
