package task

import (
	"fmt"

	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
	"github.com/spindle/spindle/pool"
)

const (
	// creditBatch is how many tasks a lane counts as open at a time, in advance.
	creditBatch = 32
	// minSweep is the fewest spent queue entries that are worth a pass over the queues.
	minSweep = 32
	// maxNesting is how many awaited tasks a worker runs on top of each other.
	maxNesting = 1000
)

// lane is one worker's state within one group. It lets a run of tasks go by
// without a write to any line that other workers use.
type lane struct {
	group  *Group
	tally  *tally
	shared bool          // Other goroutines write the tally too.
	worker *sched.Worker // nil in the lane for outsiders, which has no other state.

	current *Task     // The one to run, or being run.
	vessel  *Task     // Reused for errands, until one fails or respawns.
	foreign sched.Job // What the worker should run after this stint.
	credit  int64     // Counted in group.open, but finished or not yet made.
	spawned int       // By the current task.
	nesting int
	// untilSweep counts down the queue entries that help may leave behind.
	untilSweep int
	woke       bool // A goroutine was woken, and is queued behind this one.
	span       sched.Span
	spanned    bool
	_          host.Pad
}

// stint runs a job of the group, and then others for as long as the pool allows.
func (g *Group) stint(w *sched.Worker, first sched.Job) (next sched.Job) {
	l, began := g.laneOf(w), host.Now()
	l.worker = w
	l.tally.active.Inc()
	defer func() {
		l.tally.stolen.Add(int64(w.Stolen()))
		l.tally.busy.Add(int64(host.Elapsed(began, host.Now())))
		l.tally.active.Dec()
		if l.shared {
			g.spareLanes.Delete(w)
		}
		if l.credit > 0 && g.settle(l.credit) || l.woke {
			host.Yield()
		}
		l.credit, l.woke, l.foreign = 0, false, nil
	}()
	if t := l.take(first); t != nil {
		l.work(t)
	}
	return l.foreign
}

func (g *Group) laneOf(w *sched.Worker) *lane {
	if w.Index() == len(g.lanes) {
		l, ok := g.spareLanes.Load(w)
		if !ok {
			l = &lane{group: g, tally: &g.tally, shared: true}
			g.spareLanes.Store(w, l)
		}
		return l.(*lane)
	}
	l := g.lanes[w.Index()].Load()
	if l == nil {
		l = &lane{group: g, tally: new(tally)}
		g.lanes[w.Index()].Store(l)
	}
	return l
}

// claim takes a task that was queued. It fails if a waiter has run it meanwhile.
func (l *lane) claim(t *Task) bool {
	if t.visible && !t.state.CompareAndSwap(ready, running) {
		return false
	}
	l.tally.claimed.Bump(l.shared)
	return true
}

// work runs a claimed task and, unless it is nested in another, what follows.
func (l *lane) work(t *Task) {
	current, spawned, span, spanned := l.current, l.spawned, l.span, l.spanned
	var panicked *pool.Panic
	defer func() {
		if panicked != nil {
			l.endSpan()
			l.enqueue(l.finish(l.current, panicked))
		}
		l.current, l.spawned, l.span, l.spanned = current, spawned, span, spanned
		l.nesting--
	}()
	l.current, l.spanned = t, false
	l.nesting++
	sched.Catch(l.runTasks, &panicked)
}

// runTasks is the loop of work, under one recovery for all its tasks.
func (l *lane) runTasks() {
	for t := l.current; t != nil; t = l.current {
		next := l.attempt(t)
		if l.nesting > 1 || l.woke {
			l.enqueue(next)
			return
		}
		l.current = l.pick(next)
	}
}

// pick returns the task to go on with, which is next if the pool allows.
func (l *lane) pick(next *Task) *Task {
	if next != nil {
		if l.worker.Continue() {
			return next
		}
		l.enqueue(next)
		return nil
	}
	for l.worker.Continue() {
		queued := l.worker.Pop()
		if groupOf(queued) != l.group {
			l.foreign = queued
			return nil
		}
		if t := l.take(queued); t != nil {
			return t
		}
	}
	return nil
}

// attempt runs t unless it is doomed, and returns a successor that is in no queue.
func (l *lane) attempt(t *Task) (next *Task) {
	g := l.group
	if t.failure.Load() != nil {
		return l.finish(t, nil)
	}
	if g.cancellable {
		if err := g.ctx.Err(); err != nil {
			t.failure.Store(g.failures.add(err))
			return l.finish(t, nil)
		}
	}
	t.mark(running)
	l.tally.run.Bump(l.shared)
	l.spawned = 0
	if t.extra != nil && g.graph != nil {
		g.graph.memory.start(t)
	}
	if g.pool.Watching(t.name()) {
		l.span, l.spanned = g.pool.Begin("task", t.name()), true
	}
	err := t.body.run(t)
	l.endSpan()
	return l.finish(t, err)
}

func (l *lane) endSpan() {
	if l.spanned {
		l.spanned = false
		l.span.End()
	}
}

// finish ends one run of t, with the error that its body gave, if any.
func (l *lane) finish(t *Task, err error) (next *Task) {
	g, status := l.group, done
	if err != nil {
		if name := t.name(); name != "" {
			err = fmt.Errorf("task %s: %w", name, err)
		}
		t.failure.Store(g.failures.add(err))
	}
	f := t.failure.Load()
	if t == l.vessel && (t.respawning || f != nil) {
		l.vessel = nil
	}
	if t.respawning {
		t.respawning = false
		t.mark(waiting)
		if t.arrive() {
			// Behind all that is queued, so that a task that polls lets others run.
			g.outside.enqueue(t)
		}
		return nil
	}
	if err != nil {
		status = failed
	} else if f != nil {
		status = skipped
		g.failures.adopt(f)
	}
	if t.extra != nil && g.graph != nil {
		g.graph.memory.finish(t, l)
	}
	successors := t.seal(status)
	if t.visible && t.ring() {
		l.woke = true
	}
	if g.graph == nil || successors.first == nil {
		l.credit++
	}
	return l.release(successors, f)
}

// release tells successors that a dependency has ended. Of those that become
// ready it returns one that this lane may run next, and queues the others.
func (l *lane) release(successors successors, f *failure) (next *Task) {
	for s := range successors.all {
		if s.inherit(f); !s.arrive() {
			continue
		}
		switch {
		case s.group == nil:
			_ = s.body.run(s) // A relay.
		case s.group != l.group:
			s.group.outside.enqueue(s)
		case next == nil && s.priority == pool.Regular && l.worker != nil:
			next = s
		default:
			l.enqueue(s)
		}
	}
	return next
}

// enqueue hands a ready task, unless nil, to the pool.
func (l *lane) enqueue(t *Task) {
	if t == nil {
		return
	}
	t.mark(ready)
	l.submit((*job)(t), t.priority)
}

func (l *lane) submit(j sched.Job, priority pool.Priority) {
	l.tally.queued.Bump(l.shared)
	if l.worker != nil {
		l.worker.Push(j, priority)
	} else {
		l.group.pool.Submit(j, priority)
	}
}

// accept counts a new task as open, and reports false if it is refused.
func (l *lane) accept() bool {
	g := l.group
	if l.worker == nil {
		return g.admit()
	}
	// Recursion is bounded by running the newest task first. Only a task that makes
	// very many by itself is a producer to be slowed.
	if l.spawned++; l.spawned > sched.ValveLimit && l.credit == 0 && g.valve.Over(g.open.Load()) {
		g.throttle()
	}
	if l.credit == 0 {
		g.open.Add(creditBatch)
		l.credit = creditBatch
	}
	l.credit--
	return true
}

// help runs an awaited task on the waiter's worker, if it is ready and unclaimed.
func (l *lane) help(t *Task) {
	if l.nesting < maxNesting && l.claim(t) {
		l.work(t)
		if l.untilSweep--; l.untilSweep < 0 {
			l.untilSweep = max(l.worker.Discard(spent), minSweep)
		}
	}
}
