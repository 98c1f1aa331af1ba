package task_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/sched"
	"github.com/spindle/spindle/internal/testkit"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/parallel/task"
	"github.com/spindle/spindle/pool"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var errBoom = errors.New("boom")

func group(t *testing.T, workers int) *task.Group {
	return task.NewGroup(context.Background(), task.On(testkit.Pool(t, workers)))
}

func do(fn func()) func(*task.Task) error { return func(*task.Task) error { fn(); return nil } }

func spawn(g *task.Group, fn func(), opts ...task.Option) *task.Future[int] {
	return task.Spawn(g, func(*task.Task) (int, error) { fn(); return 0, nil }, opts...)
}

func fibByRespawn(g *task.Group, n int) *task.Future[int] {
	var a, b *task.Future[int]
	return task.Spawn(g, func(t *task.Task) (int, error) {
		switch {
		case n < 2:
			return n, nil
		case a != nil:
			return a.Value() + b.Value(), nil
		}
		a, b = fibByRespawn(g, n-1), fibByRespawn(g, n-2)
		t.Respawn(a, b)
		return 0, nil
	})
}

func TestFibBySpawnAndRespawn(t *testing.T) {
	testkit.EachMode(t, 4, func(t *testing.T, p *pool.Pool) {
		if testing.Short() {
			t.Skip("slow under emulation")
		}
		got, err := fibByRespawn(task.NewGroup(t.Context(), task.On(p)), 26).Wait(t.Context())
		require.NoError(t, err)
		assert.Equal(t, 121_393, got)
	})
}

func leavesByWaiting(ctx context.Context, g *task.Group, n int) (total int, err error) {
	if n <= 1 {
		return n, nil
	}
	var parts []*task.Future[int]
	for i := range 8 {
		parts = append(parts, task.Spawn(g, func(*task.Task) (int, error) { return leavesByWaiting(ctx, g, n*(i+1)/8-n*i/8) }))
	}
	for _, part := range parts {
		leaves, err := part.Wait(ctx)
		if total += leaves; err != nil {
			return 0, err
		}
	}
	return total, nil
}

func TestWaitingInsideTasks(t *testing.T) {
	for _, workers := range []int{1, 2, 32} {
		// With a context of its own, a waiter cannot run the task itself.
		for _, ctx := range []context.Context{context.Background(), t.Context()} {
			got, err := leavesByWaiting(ctx, group(t, workers), 3001)
			require.NoError(t, err)
			assert.Equal(t, 3001, got)
		}
	}
}

func TestWaitingForOneselfIsRefused(t *testing.T) {
	g := group(t, 2)
	self := make(chan *task.Future[int], 1)
	self <- spawn(g, func() {
		_, err := (<-self).Wait(t.Context())
		assert.ErrorIs(t, err, task.ErrSelfWait)
		assert.ErrorIs(t, g.Wait(t.Context()), task.ErrSelfWait)
		assert.NoError(t, g.Close())
	})
	require.NoError(t, g.Wait(t.Context()))
}

func TestALongChainBehindAPromise(t *testing.T) {
	for _, failure := range []error{nil, errBoom} {
		g := group(t, 3)
		last, resolve := task.NewPromise[int](g)
		const links = 100_000
		for range links {
			before := last
			last = task.Spawn(g, func(*task.Task) (int, error) { return before.Value() + 1, nil }, task.After(before))
		}
		assert.False(t, last.Done())
		resolve(0, failure)
		got, err := last.Wait(t.Context())
		require.ErrorIs(t, err, failure)
		assert.Equal(t, failure == nil, got == links)
		require.ErrorIs(t, g.Wait(t.Context()), failure)
	}
}

func TestPrioritiesApplyAmongReadyTasks(t *testing.T) {
	g := group(t, 1)
	var order []string
	spawn(g, func() {
		for _, p := range []pool.Priority{pool.Low, pool.Regular, pool.High, pool.Low, pool.High, pool.Regular} {
			spawn(g, func() { order = append(order, fmt.Sprint(p)) }, task.Priority(p))
		}
	})
	require.NoError(t, g.Wait(t.Context()))
	assert.Equal(t, "1 1 0 0 -1 -1", strings.Join(order, " "))
}

func TestFullWidthWithNobodyWaiting(t *testing.T) {
	for _, procs := range []int{1, runtime.GOMAXPROCS(0)} {
		before := runtime.GOMAXPROCS(procs)
		testkit.EachMode(t, 6, func(t *testing.T, p *pool.Pool) {
			g, meet := task.NewGroup(t.Context(), task.On(p)), testkit.Barrier(7)
			for range 6 {
				spawn(g, meet)
			}
			meet()
		})
		runtime.GOMAXPROCS(before)
	}
}

func TestNoMoreThanTheWidthRunAtOnce(t *testing.T) {
	g := group(t, 3)
	var running testkit.Peak
	for range 60 {
		spawn(g, func() { running.Add(1); time.Sleep(100 * time.Microsecond); running.Add(-1) })
	}
	require.NoError(t, g.Wait(t.Context()))
	assert.LessOrEqual(t, running.Most, int64(3))
}

func TestIdleWorkersJoinATeamTask(t *testing.T) {
	p := testkit.Pool(t, 2)
	g := task.NewGroup(t.Context(), task.On(p))
	spawn(g, func() {
		var helped atomic.Bool
		testkit.Until(func() bool {
			parallel.For1D(parallel.N(20), func(worker int, _ parallel.Range) {
				helped.CompareAndSwap(false, worker != 0)
				time.Sleep(time.Millisecond)
			}, parallel.On(p))
			return helped.Load()
		})
	})
	require.NoError(t, g.Wait(t.Context()))
}

func TestBlockedTasksHoldNoWorker(t *testing.T) {
	testkit.EachMode(t, 1, func(t *testing.T, p *pool.Pool) {
		g, meet := task.NewGroup(t.Context(), task.On(p)), testkit.Barrier(50)
		for range 50 {
			spawn(g, func() { pool.Block(meet) })
		}
		require.NoError(t, g.Wait(t.Context()))
	})
}

func TestReadersRunTogether(t *testing.T) {
	g, meet := group(t, 3), testkit.Barrier(3)
	var x int
	spawn(g, func() { time.Sleep(time.Millisecond); x = 1 }, task.Writes(&x))
	for range 3 {
		spawn(g, func() { meet(); assert.Equal(t, 1, x) }, task.Reads(&x))
	}
	spawn(g, func() { x = 2 }, task.Reads(&x), task.Writes(&x))
	require.NoError(t, g.Wait(t.Context()))
	assert.Equal(t, 2, x)
}

func TestFailureReachesEveryWaiter(t *testing.T) {
	for want, fail := range map[error]func(*task.Task) (int, error){
		errBoom:          func(*task.Task) (int, error) { return 0, errBoom },
		context.Canceled: func(*task.Task) (int, error) { panic(context.Canceled) },
		pool.ErrGoexit:   func(*task.Task) (int, error) { runtime.Goexit(); return 0, nil },
	} {
		g, other := group(t, 1), group(t, 2)
		gate, open := task.NewPromise[int](g)
		failed := task.Spawn(g, fail, task.After(gate))
		dependent := spawn(other, func() { t.Error("a dependent ran") }, task.After(task.WhenAll(g, gate, failed)))
		cleanUp := spawn(g, func() {}, task.After(dependent), task.Regardless())
		var wg sync.WaitGroup
		for _, f := range []*task.Future[int]{failed, failed, dependent} {
			wg.Go(func() {
				_, err := f.Wait(t.Context())
				assert.ErrorIs(t, err, want)
			})
		}
		open(0, nil)
		wg.Wait()
		require.ErrorIs(t, g.Wait(t.Context()), want)
		require.ErrorIs(t, other.Wait(t.Context()), want)
		assert.True(t, cleanUp.Done())
		require.NoError(t, cleanUp.Err())
	}
}

func TestANamedTaskIsNamedInItsError(t *testing.T) {
	g := group(t, 1)
	require.NoError(t, g.Go(func(*task.Task) error { return errBoom }, task.Name("load")))
	require.EqualError(t, g.Wait(t.Context()), "task load: boom")
	require.ErrorIs(t, g.Wait(t.Context()), errBoom)
}

func TestAPanicIsNotLost(t *testing.T) {
	logged, g := testkit.CaptureLog(t), group(t, 1)
	failed := task.Spawn(g, func(*task.Task) (int, error) { return 0, errBoom })
	spawn(g, func() { panic("unwatched") }, task.After(failed), task.Regardless())
	testkit.Until(func() bool { return strings.Contains(logged(), "unwatched") })
	err := g.Wait(t.Context())
	require.ErrorIs(t, err, errBoom)
	require.ErrorContains(t, err, "unwatched")
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	g := task.NewGroup(ctx, task.On(testkit.Pool(t, 2)))
	never, _ := task.NewPromise[int](g)
	stuck := spawn(g, func() { t.Error("ran") }, task.After(never))

	impatient, stop := context.WithTimeout(t.Context(), time.Millisecond)
	defer stop()
	_, err := stuck.Wait(impatient)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.ErrorIs(t, g.Wait(impatient), context.DeadlineExceeded)

	cancel()
	spawn(g, func() { t.Error("ran") })
	require.ErrorIs(t, g.Wait(t.Context()), context.Canceled)
	require.ErrorIs(t, stuck.Err(), context.Canceled)
}

func TestSubmitRacesClose(t *testing.T) {
	for round := range 60 {
		p := testkit.Pool(t, 3)
		g := task.NewGroup(t.Context(), task.On(p))
		var accepted, ran atomic.Int32
		var wg sync.WaitGroup
		for range 2 {
			wg.Go(func() {
				for g.Go(do(func() { spawn(g, func() { ran.Inc() }) })) == nil {
					accepted.Inc()
				}
			})
		}
		testkit.Spin(time.Duration(round) * 5 * time.Microsecond)
		if round%2 == 0 {
			p.Close()
		}
		require.NoError(t, g.Close())
		final := ran.Load()
		wg.Wait()
		assert.Equal(t, accepted.Load(), final)
		require.ErrorIs(t, spawn(g, func() {}).Err(), task.ErrClosed)
	}
}

func TestClosingThePoolInsideATask(t *testing.T) {
	p := testkit.Pool(t, 2)
	_, err := spawn(task.NewGroup(t.Context(), task.On(p)), p.Close).Wait(t.Context())
	require.NoError(t, err)
}

func TestABodyCanUseAGroupOnceItsPoolIsClosed(t *testing.T) {
	p, ran := testkit.Pool(t, 2), false
	parallel.Do(1, func(int, int) {
		p.Close()
		g := task.NewGroup(t.Context())
		assert.NoError(t, g.Go(do(func() { ran = true })))
		assert.NoError(t, g.Wait(t.Context()))
		assert.ErrorIs(t, task.NewGroup(t.Context(), task.On(p)).Go(do(func() {})), task.ErrClosed)
	}, parallel.On(p))
	assert.True(t, ran)
}

func TestAFastProducerIsHeldBack(t *testing.T) {
	for _, inside := range []bool{false, true} {
		g := group(t, 1)
		var ran atomic.Int64
		var lead int64
		produce := func() {
			for i := range int64(10 * sched.ValveLimit) {
				assert.NoError(t, g.Go(do(func() { testkit.Spin(300 * time.Nanosecond); ran.Inc() }), task.Writes(new(int))))
				lead = max(lead, i-ran.Load())
			}
		}
		if inside {
			spawn(g, produce)
		} else {
			produce()
		}
		require.NoError(t, g.Wait(t.Context()))
		assert.Less(t, lead, int64(5*sched.ValveLimit))
	}
}

func TestAProducerThatTasksWaitForIsLetThrough(t *testing.T) {
	g, gate := group(t, 1), make(chan struct{})
	for range 2 * sched.ValveLimit {
		require.NoError(t, g.Go(do(func() { <-gate })))
	}
	close(gate)
	require.NoError(t, g.Wait(t.Context()))
}

func TestFinishedTasksLetGoOfTheirClosures(t *testing.T) {
	g := group(t, 2)
	var kept *task.Future[int]
	testkit.Collected(func(buffer *[1 << 16]byte) {
		kept = spawn(g, func() { buffer[0]++ }, task.Writes(buffer))
		require.NoError(t, g.Wait(t.Context()))
	})
	assert.True(t, kept.Done())
	require.NoError(t, g.Close())
}

func TestGroupsAndSynctestBubbles(t *testing.T) {
	outer := group(t, 2)
	for range 2 {
		synctest.Test(t, func(t *testing.T) {
			g, began := group(t, 2), time.Now()
			for range 4 {
				spawn(g, func() { time.Sleep(time.Hour) })
			}
			require.NoError(t, g.Wait(t.Context()))
			assert.Equal(t, 2*time.Hour, time.Since(began))
			assert.Equal(t, 55, task.Recurse(fib, 10))
			_, err := spawn(outer, func() {}).Wait(context.Background())
			require.NoError(t, err)
		})
		spawn(outer, func() { time.Sleep(time.Millisecond) })
		require.NoError(t, outer.Wait(t.Context()))
	}
}

func TestMisuse(t *testing.T) {
	g, graph, nothing := group(t, 1), task.NewGraph(), do(func() {})
	node := graph.Add(nothing)
	pending, _ := task.NewPromise[int](g)
	for want, fn := range map[string]func(){
		"fn is nil":           func() { _ = g.Go(nil) },
		"dependency 1 is nil": func() { _ = g.Go(nothing, task.After(pending, (*task.Future[int])(nil))) },
		"is a node":           func() { _ = g.Go(nothing, task.After(node)) },
		"is a future":         func() { graph.Add(nothing, task.After(pending)) },
		"another graph":       func() { task.NewGraph().Edge(node, node) },
		"Memory is -1":        func() { task.Memory(-1, 0) },
		"only a task in a":    func() { _ = g.Go(nothing, task.Memory(1, 1)) },
		"only a Graph":        func() { task.NewGroup(t.Context(), task.Budget(5)) },
		"Priority is 7":       func() { task.Priority(7) },
		"not done":            func() { pending.Value() },
	} {
		testkit.Misuse(t, want, fn)
	}
	require.NoError(t, g.Wait(t.Context()))
	require.NoError(t, graph.Run(t.Context()))
}
