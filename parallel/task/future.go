package task

import (
	"context"
	"slices"

	"github.com/spindle/spindle/internal/sched"
	"github.com/spindle/spindle/pool"
)

// Future is the result of a task, now or later.
type Future[T any] struct {
	node  Task
	fn    func(t *Task) (T, error)
	value T
}

// Spawn adds a task to g, as [Group.Go] does, and returns its future. If the task
// is refused, the future has failed with [ErrClosed].
func Spawn[T any](g *Group, fn func(t *Task) (T, error), opts ...Option) *Future[T] {
	mustHaveFunc(fn != nil)
	f := newFuture[T](g)
	f.fn, f.node.body = fn, f
	if err := g.add(&f.node, opts); err != nil {
		f.resolve(err)
	}
	return f
}

// WhenAll returns a future that is done when all of deps are, and fails if one does.
func WhenAll(g *Group, deps ...Dependency) *Future[struct{}] {
	lowest := pool.Regular // It raises none of them.
	for _, dep := range deps {
		if dep != nil && dep.task() != nil && !dep.task().promised {
			lowest = min(lowest, dep.task().priority())
		}
	}
	return Spawn(g, func(*Task) (struct{}, error) { return struct{}{}, nil }, After(deps...), Priority(lowest))
}

// NewPromise returns a future for something that is not a task, and the function
// that ends it. Only the first call of resolve counts. The future fails if the
// group's context is cancelled before that. [Group.Wait] waits for the promise's
// dependents, not for the promise.
func NewPromise[T any](g *Group) (future *Future[T], resolve func(T, error)) {
	f := newFuture[T](g)
	if g.record != nil {
		g.record.addTask(&f.node)
	}
	f.node.promised = true
	f.node.rank.Set(int32(pool.Low)) // So that whatever follows it raises its backer.
	stop := context.AfterFunc(g.ctx, func() { f.resolve(g.ctx.Err()) })
	return f, func(value T, err error) {
		if stop() {
			f.value = value
			f.resolve(err)
		}
	}
}

func newFuture[T any](g *Group) *Future[T] {
	f := new(Future[T])
	f.node.group, f.node.visible = g, true
	return f
}

// resolve ends a future that has no task to do so.
func (f *Future[T]) resolve(err error) {
	t, status := &f.node, done
	if err != nil {
		t.failure.Store(&failure{err: err, panic: sched.PanicIn(err)})
		status = failed
	}
	var urgentFirst successors // A free worker starts on the first at once.
	for _, s := range slices.SortedStableFunc(t.seal(status).all, byUrgency) {
		urgentFirst.add(s)
	}
	t.group.outside.release(urgentFirst, t.failure.Load())
	t.ring()
}

func (f *Future[T]) run(t *Task) (err error) {
	fn := f.fn
	f.fn = nil // A future that is kept must not keep the closure.
	if f.value, err = fn(t); t.respawning {
		f.fn = fn
	}
	return err
}

func (f *Future[T]) task() *Task {
	if f == nil {
		return nil
	}
	return &f.node
}

// Done reports whether the task has ended, well or not.
func (f *Future[T]) Done() bool { return f.node.ended() }

// Err returns the task's error, or nil if it has none or has not ended.
func (f *Future[T]) Err() error {
	if !f.Done() {
		return nil
	}
	return f.node.failure.Load().tell()
}

// Value returns the result of a task that has ended, as one's dependencies have.
// It panics if the task has not.
func (f *Future[T]) Value() T {
	if !f.Done() {
		panic("task: Value of a future that is not done; use Wait or After")
	}
	return f.value
}

// Wait returns the task's result once it has ended, or the error of ctx. The caller runs
// the task, and those that it waits for, if they have not started. The rest is as for [Group.Wait].
func (f *Future[T]) Wait(ctx context.Context) (value T, err error) {
	if !f.Done() {
		if err := f.node.await(ctx); err != nil {
			return value, err
		}
	}
	return f.value, f.Err()
}

func (t *Task) ended() bool { return t.state.Load() >= done }
