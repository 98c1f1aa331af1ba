//go:build sim

// These tests run the engine under many schedules. A failure names its seed:
//
//	go test -tags sim ./internal/sim -run Schedules -seed 1234 -schedules 1
package sim_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spindle/spindle/internal/sim"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/parallel/stream"
	"github.com/spindle/spindle/parallel/task"
	"github.com/spindle/spindle/pool"
)

var (
	firstSeed = flag.Uint64("seed", 1, "seed of the first schedule")
	schedules = flag.Uint64("schedules", 3000, "how many schedules to run")
)

var errPlanted = errors.New("planted")

// program is a few callers that use one pool at random, and what they found wrong.
type program struct {
	pool   *pool.Pool
	faults []error
}

func (p *program) expect(ok bool, format string, args ...any) {
	if !ok {
		p.faults = append(p.faults, fmt.Errorf(format, args...))
	}
}

func anyCost() time.Duration {
	return []time.Duration{0, 30, time.Microsecond, 30 * time.Microsecond}[sim.IntN(4)]
}

func anyPriority() pool.Priority { return pool.Priority(sim.IntN(3) - 1) }

// anyContext never ends, but the library cannot tell that of one in two.
func anyContext() context.Context {
	if sim.IntN(2) == 0 {
		return context.Background()
	}
	return endless{context.Background(), make(chan struct{})}
}

type endless struct {
	context.Context //nolint:containedctx // It is one.
	never           chan struct{}
}

func (e endless) Done() <-chan struct{} { return e.never }

// AfterFunc keeps package context from starting a goroutine outside the simulation.
func (endless) AfterFunc(func()) func() bool { return func() bool { return true } }

func (p *program) act(depth int) {
	[]func(int){p.loop, p.loop, p.loop, p.slot, p.tasks, p.recursion, p.launches, p.unwatched, p.graph, p.events, p.locked}[sim.IntN(11)](depth)
}

// loop calls one body a few times, so that its history matters. It may panic or nest.
func (p *program) loop(depth int) {
	n, each, tiled, heavy := 2+sim.IntN(1<<sim.IntN(7)), anyCost(), sim.IntN(3) == 0, sim.IntN(8)
	opts := []parallel.Option{parallel.On(p.pool), parallel.Name(fmt.Sprint(each))}
	if tiled {
		opts = append(opts, parallel.Tile(1+sim.IntN(2)))
	}
	for range 1 + sim.IntN(4) {
		runs, busy, returned := make([]int, n), make([]bool, p.pool.Size()), false
		culprit, nesting := sim.IntN(8*n), sim.IntN(4*n)
		panicked := catch(func() {
			parallel.For1D(parallel.N(n), func(worker int, x parallel.Range) {
				p.expect(!busy[worker], "two bodies have the id %d", worker)
				busy[worker] = true
				defer func() { busy[worker] = false }()
				for i := range x.All() {
					if i < heavy {
						sim.Work(time.Microsecond)
					}
					if sim.Work(each); i == nesting && depth < 2 {
						p.act(depth + 1)
					}
					p.expect(!returned, "a body ran after the return")
					if runs[i]++; i == culprit {
						panic(errPlanted)
					}
				}
			}, opts...)
		})
		returned = true
		p.expect(errors.Is(panicked, errPlanted) == (culprit < n), "the caller got %v", panicked)
		p.expect(slices.Max(runs) == 1, "a double run: %v", runs)
		p.expect(panicked != nil || slices.Min(runs) == 1, "an index was skipped: %v", runs)
	}
}

func catch(fn func()) (err error) {
	defer func() { err, _ = recover().(error) }()
	fn()
	return nil
}

type counter int

func (c *counter) Call(int) { *c++ }

func (p *program) slot(int) {
	var slots [1]pool.Slot
	if p.pool.TryAcquire(slots[:]) == 0 {
		return
	}
	defer slots[0].Release()
	var calls counter
	for want := range counter(3) {
		slots[0].Fill(&calls)
		sim.Work(anyCost())
		slots[0].Wait()
		p.expect(calls == want+1, "a double run, or none, in a slot")
	}
}

func (p *program) refused(err error) bool {
	p.expect(err == nil || errors.Is(err, task.ErrClosed) && p.pool.Closed(), "unexpected error: %v", err)
	return err != nil
}

// tasks leaves gaps in which workers park.
func (p *program) tasks(depth int) {
	g := task.NewGroup(context.Background(), task.On(p.pool))
	var last *task.Future[int]
	for i := range 1 + sim.IntN(5) {
		before, opts := last, []task.Option{task.Priority(anyPriority())}
		if before != nil {
			opts = append(opts, task.After(before))
		}
		last = task.Spawn(g, func(*task.Task) (int, error) {
			if p.expect(before == nil || before.Value() == i-1, "a task ran early"); depth < 2 && sim.IntN(4) == 0 {
				p.act(depth + 1)
			}
			parallel.Do(sim.IntN(3), func(int, int) {
				sim.Work(anyCost())
				p.expect(errors.Is(g.Wait(context.Background()), task.ErrSelfWait), "a task waited for its own group")
			})
			return i, nil
		}, opts...)
		sim.Work(time.Duration(sim.IntN(60)) * time.Microsecond)
	}
	_, err := last.Wait(anyContext())
	p.refused(err)
	p.refused(g.Close())
}

func (p *program) recursion(int) {
	n, each := 1+sim.IntN(24), anyCost()
	leaves := 0
	var count func(s *task.Stack[int, int], n int) int
	count = func(s *task.Stack[int, int], n int) int {
		if n == 1 {
			sim.Work(each)
			leaves++
			return 1
		}
		s.Fork(n / 2)
		if sim.IntN(32) == 0 { // Long enough for the watch to show the fork.
			sim.Sleep(4 * time.Millisecond)
		}
		return count(s, n-n/2) + s.Join()
	}
	p.expect(task.Recurse(count, n, task.On(p.pool)) == n && leaves == n, "a double run, or none, of a leaf")
}

func (p *program) launches(int) {
	s, cells, each := stream.New(stream.On(p.pool), stream.Priority(anyPriority())), make([]int, 1+sim.IntN(12)), anyCost()
	for launch := range 1 + sim.IntN(3) {
		_, err := s.Launch(stream.Config{Grid: stream.Size1(len(cells))}, func(b *stream.Block) {
			sim.Work(each)
			p.expect(cells[b.Index.X] == launch, "a double run, or a launch out of order")
			cells[b.Index.X]++
		})
		if p.refused(err) {
			break
		}
	}
	p.refused(s.Synchronize(anyContext()))
}

// unwatched has nobody but the workers to run its tasks.
func (p *program) unwatched(int) {
	g := task.NewGroup(context.Background(), task.On(p.pool))
	for range 1 + sim.IntN(4) {
		var ran sim.Parker
		// Waiting at once makes the next invitation a lazy one.
		if sim.IntN(2) == 0 && !p.refused(g.Go(func(*task.Task) error { return nil })) {
			p.refused(g.Wait(context.Background()))
		}
		if !p.refused(g.Go(func(*task.Task) error { ran.Unpark(); return nil }, task.Priority(anyPriority()))) {
			pool.Block(func() { ran.Park(0) })
		}
		sim.Work(time.Duration(sim.IntN(60)) * time.Microsecond)
	}
}

func (p *program) graph(int) {
	const budget = 12
	g, each := task.NewGraph(task.On(p.pool), task.Budget(budget)), anyCost()
	nodes, runs := make([]*task.Node, 1+sim.IntN(10)), make([]int, 10)
	for i := range nodes {
		before, opts := sim.IntN(i+1), []task.Option{task.Priority(anyPriority()), task.Memory(int64(sim.IntN(3)), int64(sim.IntN(2)))}
		if before < i {
			opts = append(opts, task.After(nodes[before]))
		}
		nodes[i] = g.Add(func(*task.Task) error {
			sim.Work(each)
			runs[i]++
			p.expect(runs[i] == runs[before], "a double run, or a node out of order")
			return nil
		}, opts...)
	}
	for run := 1; run <= 2 && !p.refused(g.Run(context.Background())); run++ {
		p.expect(slices.Min(runs[:len(nodes)]) == run && g.Stats().PeakMemory <= budget, "a graph ended early, or passed its budget")
	}
}

// events has a task and two streams wait for each other in turn.
func (p *program) events(int) {
	on, step := stream.On(p.pool), 0
	first, second := stream.New(on, stream.Priority(anyPriority())), stream.New(on, stream.Priority(anyPriority()))
	next := func(want int) func() error {
		return func() error {
			sim.Work(anyCost())
			p.expect(step == want || p.pool.Closed(), "step %d came at %d", want, step)
			step++
			return nil
		}
	}
	_, _ = first.Host(next(0))
	middle := task.Spawn(task.NewGroup(context.Background(), task.On(p.pool)), func(*task.Task) (int, error) { return 0, next(1)() },
		task.After(first.Record()), task.Priority(anyPriority()))
	p.refused(second.WaitFor(middle))
	_, _ = second.Host(next(2))
	_, err := second.Record().Wait(context.Background())
	p.expect(p.refused(err) || step == 3, "an event came early")
}

// locked has tasks take one lock, and wait for an inner group while they hold it.
func (p *program) locked(depth int) {
	var mu sim.Mutex
	g := task.NewGroup(context.Background(), task.On(p.pool))
	for range (2 - depth) * sim.IntN(6) {
		p.refused(g.Go(func(*task.Task) error {
			mu.Lock()
			defer mu.Unlock()
			inner, runs := task.NewGroup(context.Background()), 0
			last := task.Spawn(inner, func(*task.Task) (int, error) { sim.Work(anyCost()); return 0, nil })
			for range 2 {
				p.expect(inner.Go(func(*task.Task) error { runs++; return nil }, task.After(last)) == nil, "an accepted task was refused its own")
			}
			p.expect(inner.Wait(anyContext()) == nil && runs == 2, "a wait ended early")
			return nil
		}))
	}
	p.refused(g.Wait(context.Background()))
}

// explore returns what went wrong under one schedule, and when the program ended.
func explore(seed uint64) (ended time.Duration, err error) {
	m, wider := sim.Server(2+int(seed/2%7)), 0
	if seed/2%5 == 0 { // Only on more than 8 cores do loops form trees and divide the pool.
		wider = 10
		m.Cores += wider
	}
	m.Seed, m.Schedule = seed, []sim.Schedule{sim.Random, sim.Ranked}[seed%2]
	var p program
	err = m.Run(func() {
		p.pool, _ = pool.New(pool.Workers(2 + wider + sim.IntN(7)))
		var callers sim.WaitGroup
		for range 1 + sim.IntN(3) {
			callers.Go(func() {
				for range 3 {
					if p.act(0); sim.IntN(24) == 0 {
						p.pool.Close()
					}
				}
			})
		}
		if callers.Wait(); sim.IntN(2) == 0 {
			p.pool.Close()
		}
		ended = sim.Elapsed()
	})
	return ended, errors.Join(append(p.faults, err)...)
}

func TestSchedules(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*schedules; seed++ {
		_, err := explore(seed)
		require.NoError(t, err, "-seed %d", seed)
	}
}

func TestASeedReplays(t *testing.T) {
	var first [40]time.Duration
	for round := range 2 {
		for seed := range first {
			ended, err := explore(uint64(seed))
			if require.NoError(t, err); round == 0 {
				first[seed] = ended
			}
			require.Equal(t, first[seed], ended, seed)
		}
	}
}
