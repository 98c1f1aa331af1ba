package task

import (
	"context"

	"github.com/spindle/spindle/internal/atomic"

	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
	"github.com/spindle/spindle/pool"
)

// Group is a set of tasks that can be waited for together. They run whether or
// not anybody waits. Any goroutine may add to it, its own tasks too. Like a
// channel, a group made inside a testing/synctest bubble belongs to it.
type Group struct {
	pool        *sched.Pool
	named       bool // The user chose the pool.
	ctx         context.Context
	cancellable bool
	closed      atomic.Bool
	epoch       atomic.Int32 // The number of a graph's run, above the status bits.
	graph       *Graph       // Set if the group runs a graph.
	record      *record      // Set if the group is Recorded.
	outside     lane         // For goroutines that are not running its tasks.
	failures    failures
	valve       sched.Valve
	idle        sched.Signal
	board       board

	_ host.Align64
	// open counts unfinished tasks, plus the credit that lanes hold. In a graph it
	// counts only the tasks that nothing follows.
	open  atomic.Int64
	tally tally
	data  accesses
	// foreign is the latest promise or task of another group that a task has had to wait for.
	foreign atomic.Pointer[Task]
	_       host.Pad
}

// NewGroup returns an empty group. Once ctx is cancelled, tasks that have not
// started fail with its error. One task's failure stops only its dependents.
func NewGroup(ctx context.Context, settings ...Setting) *Group {
	all, g := combine(settings, false), new(Group)
	g.init(&all)
	g.setContext(ctx)
	if all.recorded {
		g.record = new(record)
	}
	return g
}

func (g *Group) init(all *Setting) {
	g.pool, g.named = all.pool.Local(), all.named
	g.board.init(g.pool, (*guests)(g))
	g.outside = lane{group: g, tally: &g.tally, shared: true}
}

func (g *Group) setContext(ctx context.Context) {
	if ctx == nil {
		panic("task: ctx is nil")
	}
	g.ctx, g.cancellable = ctx, ctx.Done() != nil
}

// Go adds a task that nobody needs a future for. It returns [ErrClosed] if the
// task is refused. A caller that is 16,384 tasks ahead is made to wait.
func (g *Group) Go(fn func(t *Task) error, opts ...Option) error {
	mustHaveFunc(fn != nil)
	if len(opts) > 0 || g.record != nil {
		return g.add(&Task{body: plainBody(fn), group: g}, opts)
	}
	l := g.here()
	if !l.accept() {
		return ErrClosed
	}
	l.post(job{fn: fn}, pool.Regular)
	return nil
}

func mustHaveFunc(present bool) {
	if !present {
		panic("task: fn is nil")
	}
}

func (g *Group) add(t *Task, opts []Option) error {
	namesData := t.describe(opts)
	l := g.here()
	if !l.accept() {
		return ErrClosed
	}
	if g.record != nil {
		g.record.addTask(t)
	}
	if len(opts) > 0 {
		if namesData {
			t.visible = true
		}
		t.pending.Set(1)
		t.link(opts, namesData)
		if !t.arrive() {
			return nil
		}
	}
	l.enqueue(t)
	return nil
}

// link makes t follow the dependencies that opts state or imply.
func (t *Task) link(opts []Option, namesData bool) {
	for i := range opts {
		t.followAll(opts[i].after)
	}
	if namesData {
		t.group.data.order(t, opts)
	}
}

// here returns the caller's lane if it is running one of the group's tasks, and else the shared one.
func (g *Group) here() *lane {
	if l := laneOf(sched.Visiting()); l != nil && l.group == g {
		return l
	}
	return &g.outside
}

// inside reports whether one of the group's tasks cannot end before the caller returns.
func (g *Group) inside() bool { return sched.Inside().Within(&g.board.source) }

// admit counts a task from outside the group.
func (g *Group) admit() bool {
	if g.valve.Over(g.open.Load()) {
		g.throttle()
	}
	// Close sets the flag and then reads the count, so one side sees the other.
	g.open.Inc()
	if g.closed.Load() && !g.inside() || g.pool.Refuses(g.named) && !g.inside() {
		g.settle(1)
		return false
	}
	return true
}

func (g *Group) throttle() { g.valve.Hold(g.pool, g.open.Load, g.stuck) }

// stuck reports whether all the tasks seem to be behind a promise.
func (g *Group) stuck() bool {
	stats, foreign := g.sum(), g.foreign.Load()
	return stats.active == 0 && stats.Ready <= 0 && foreign != nil && foreign.stuck()
}

// settle counts tasks as finished, and reports whether that woke anybody.
func (g *Group) settle(n int64) bool {
	open := g.open.Sub(n)
	wokeProducer := g.valve.Drained(open)
	return open == 0 && g.idle.Notify() || wokeProducer
}

// Wait returns once the group has no unfinished task, or ctx is done. Its error
// holds the first error of any task so far, the panics, and the error of ctx. A
// panic that no waiter has been given within a second is logged.
//
// The caller runs the group's tasks meanwhile, and no others. If one of those calls
// runtime.Goexit, the caller's goroutine ends. With a ctx that can end, another goroutine
// runs them instead, so that Wait returns in time. Inside one of the group's tasks it
// returns [ErrSelfWait].
func (g *Group) Wait(ctx context.Context) error {
	if g.inside() {
		return ErrSelfWait
	}
	_, err := g.board.source.Await(ctx, sched.Wait{Goal: (*whole)(g), Whole: true})
	if err == nil && g.graph == nil {
		g.data.sweep()
		if g.foreign.Load() != nil {
			g.foreign.Store(nil)
		}
	}
	return g.failures.tell(err)
}

// Close refuses further tasks, except those that accepted ones add, and then
// waits as [Group.Wait] does.
// Called from one of the tasks, it only refuses.
func (g *Group) Close() error {
	if g.closed.Store(true); g.inside() {
		return nil
	}
	return g.Wait(context.Background())
}
