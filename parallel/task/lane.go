package task

import (
	"fmt"
	"time"

	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
	"github.com/spindle/spindle/pool"
)

// creditBatch is how many tasks a lane counts as open at a time, in advance.
const creditBatch = 32

// lane is the state of one visit to a group. It lets a run of tasks go by without a
// write to any line that other workers use.
type lane struct {
	group *Group
	desk  *desk        // nil in the lane for outsiders, which has no other state.
	visit *sched.Visit // Likewise.
	outer *lane        // The same goroutine's, if a task of the group is waiting there.
	tally *tally
	// shared says that other goroutines write the tally too.
	shared bool
	kit
	spare kit // For a lane inside this one.

	lowest, highest pool.Priority // Those that it runs. None, if it runs one task alone.
	current         *Task         // The one to run, or being run.
	credit          int64         // Counted in group.open, but finished or not yet made.
	spawned         int           // By the current task.
	pushed          bool          // It has added to its desk in this turn.
	fetchedAt       time.Duration // When it last took several jobs from outside, or 0.
	woke            bool          // A goroutine was woken, and is queued behind this one.
	span            sched.Span
	spanned         bool
	_               host.Pad
}

// Visit makes a lane a sched.State.
func (l *lane) Visit() *sched.Visit { return l.visit }

var lanes = host.Pool{New: func() any { return new(lane) }}

func laneOf(v *sched.Visit) *lane {
	if v == nil {
		return nil
	}
	l, _ := v.State.(*lane)
	return l
}

// enter returns the visit's lane, for tasks of the priorities from lowest to highest.
func (g *Group) enter(v *sched.Visit, lowest, highest pool.Priority) *lane {
	if l := laneOf(v); l != nil {
		return l
	}
	l, d := lanes.Get().(*lane), g.board.deskAt(v.Index())
	l.group, l.desk, l.visit, l.tally, l.shared, l.lowest, l.highest = g, d, v, &d.tally, d.spares, lowest, highest
	if outer := laneOf(v.Outer()); outer != nil && outer.group == g {
		l.outer, l.credit, outer.credit = outer, outer.credit, 0
	}
	if home := l.home(); home != nil {
		l.kit, *home = *home, kit{}
	}
	v.State = l
	return l
}

// home is where the lane's kit is kept between visits, or nil.
func (l *lane) home() *kit {
	switch {
	case l.outer != nil:
		return &l.outer.spare
	case l.shared:
		return nil
	}
	return &l.desk.kit
}

func leave(v *sched.Visit) {
	l := laneOf(v)
	if home := l.home(); home != nil {
		*home = l.kit
	}
	if l.outer != nil {
		l.outer.credit = l.credit
	}
	*l = lane{}
	lanes.Put(l)
}

// guests is a group as its guests see it, each of whom runs tasks of one priority.
type guests Group

func (g *guests) Ready(priority int64) bool { return g.board.has(pool.Priority(priority)) }
func (*guests) Leave(v *sched.Visit)        { leave(v) }

func (g *guests) Serve(v *sched.Visit, priority int64) bool {
	l := (*Group)(g).enter(v, pool.Priority(priority), pool.Priority(priority))
	return l.work(l.first())
}

// whole is a group as a goal: its waiter runs any of its tasks.
type whole Group

func (g *whole) Signal() *sched.Signal { return &g.idle }
func (g *whole) Reached(int64) bool    { return g.open.Load() == 0 }
func (*whole) Leave(v *sched.Visit)    { leave(v) }

func (g *whole) Ready(int64) bool {
	return g.board.has(pool.Regular) || g.board.has(pool.High) || g.board.has(pool.Low)
}

func (g *whole) Serve(v *sched.Visit, _ int64) bool {
	l := (*Group)(g).enter(v, pool.Low, pool.High)
	return l.work(l.first())
}

// first is next at the start of a turn. So that tasks that go on spawning starve no others, it
// sends the newest to the back of the line, and takes one from outside.
func (l *lane) first() *Task {
	if b := &l.group.board; l.pushed && l.lowest <= pool.Regular && l.highest >= pool.Regular {
		l.pushed = false
		outside := b.sharedAt(pool.Regular).popOldest()
		if newest := l.desk.queue.popNewest(2); newest.exists() {
			b.post(nil, newest, pool.Regular)
		}
		if outside.exists() {
			b.post(l.desk, outside, pool.Regular)
		}
	}
	return l.next()
}

// next claims a queued task, or returns nil.
func (l *lane) next() *Task {
	for priority := l.highest; priority >= l.lowest; priority-- {
		for j := l.find(priority); j.exists(); j = l.find(priority) {
			if t := l.take(j); t != nil {
				l.visit.SetPriority(priority)
				return t
			}
		}
	}
	return nil
}

// take returns the task to run for a job, or nil if it has been run some other way.
func (l *lane) take(j job) *Task {
	t := j.task
	if t == nil {
		if l.vessel == nil {
			l.vessel = &Task{group: l.group}
		}
		t, l.vessel.body = l.vessel, j.fn
	} else if t.visible && !t.state.CompareAndSwap(ready, running) {
		return nil
	}
	l.tally.claimed.Bump(l.shared)
	return t
}

// work runs a claimed task and what follows, and reports false if it was given nil.
func (l *lane) work(t *Task) bool {
	if t == nil {
		return false
	}
	began := l.visit.Found(t.priority())
	var panicked *pool.Panic
	defer func() {
		if panicked != nil {
			l.endSpan()
			l.enqueue(l.finish(l.current, panicked))
		}
		l.current = nil
		l.tally.active.Dec()
		if l.outer == nil {
			l.tally.busy.Add(int64(host.Elapsed(began, l.visit.Now())))
			l.woke = l.credit > 0 && l.group.settle(l.credit) || l.woke
			l.credit = 0
		}
		if l.woke {
			l.woke = false
			host.Yield()
		}
	}()
	l.current = t
	l.tally.active.Inc()
	sched.Catch(l.runTasks, &panicked)
	return true
}

// runTasks is the loop of work, under one recovery for all its tasks.
func (l *lane) runTasks() {
	for l.current != nil {
		next := l.attempt(l.current)
		switch {
		case !l.visit.Continue() || l.woke || l.group.valve.Stalled():
			l.enqueue(next)
			return
		case next != nil && l.mayGoOn():
			l.current = next
		default:
			l.enqueue(next)
			l.current = l.next()
		}
	}
}

// mayGoOn reports whether a regular successor may run at once, without a trip through a queue.
func (l *lane) mayGoOn() bool {
	if l.lowest > pool.Regular || l.highest < pool.Regular || l.highest > pool.Regular && l.group.board.has(pool.High) {
		return false
	}
	l.visit.SetPriority(pool.Regular)
	return true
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
	if g.graph != nil {
		if t.extra != nil {
			g.graph.memory.start(t)
		}
		if l.visit.Unhurried() { // Their lines can travel here while the body runs.
			t.next.first.prefetch()
			t.next.second.prefetch()
		}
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
		if t.ring(); t.arrive() {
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
		case s.extra != nil && s.extra.booking > 0:
			l.group.graph.memory.request(l, s)
		case next == nil && s.priority() == pool.Regular && l.desk != nil:
			next = s
		default:
			l.enqueue(s)
		}
	}
	return next
}

// enqueue queues a ready task, unless it is nil.
func (l *lane) enqueue(t *Task) {
	if t == nil {
		return
	}
	// Whoever raises the priority reads the state afterwards, so one side sees the other.
	t.mark(ready)
	visible := t.visible // It may have ended by the time it is queued.
	if l.post(job{task: t}, t.priority()); visible {
		t.ring()
	}
}

func (l *lane) post(j job, priority pool.Priority) {
	if l.tally.queued.Bump(l.shared); l.desk != nil {
		l.pushed = true
	}
	l.group.board.post(l.desk, j, priority)
}

// accept counts a new task as open, and reports false if it is refused.
func (l *lane) accept() bool {
	g := l.group
	if l.desk == nil {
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
