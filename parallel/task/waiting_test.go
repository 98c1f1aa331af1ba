package task_test

import (
	"context"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"

	"github.com/spindle/spindle/callable"
	"github.com/spindle/spindle/internal/testkit"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/parallel/stream"
	"github.com/spindle/spindle/parallel/task"
	"github.com/spindle/spindle/pool"
)

// waits are the ways to run fn four times and wait for that, on the pool that the caller is inside.
var waits = map[string]func(ctx context.Context, fn func()) error{
	"group": func(ctx context.Context, fn func()) error {
		g := task.NewGroup(ctx)
		for range 4 {
			spawn(g, fn)
		}
		return g.Wait(ctx)
	},
	"future": func(ctx context.Context, fn func()) error {
		g := task.NewGroup(context.Background())
		_, err := task.WhenAll(g, spawn(g, fn), spawn(g, fn, task.After(spawn(g, fn), spawn(g, fn)))).Wait(ctx)
		return err
	},
	"graph": func(ctx context.Context, fn func()) error {
		g := task.NewGraph()
		g.Add(do(fn), task.After(g.Add(do(fn)), g.Add(do(fn)), g.Add(do(fn))))
		return g.Run(ctx)
	},
	"stream": func(ctx context.Context, fn func()) error {
		s := stream.New()
		_, _ = s.Launch(stream.Config{Grid: stream.Size1(4)}, func(*stream.Block) { fn() })
		return s.Synchronize(ctx)
	},
	"event": func(ctx context.Context, fn func()) error {
		s, g := stream.New(), task.NewGroup(context.Background())
		_ = s.WaitFor(spawn(g, fn))
		_, _ = s.Launch(stream.Config{Grid: stream.Size1(2)}, func(*stream.Block) { fn() })
		_, err := spawn(g, fn, task.After(s.Record())).Wait(ctx)
		return err
	},
}

func eachWait(t *testing.T, test func(t *testing.T, wait func(fn func()))) {
	for name, wait := range waits {
		for kind, ctx := range map[string]context.Context{"": context.Background(), "/cancellable": t.Context()} {
			t.Run(name+kind, func(t *testing.T) { test(t, func(fn func()) { assert.NoError(t, wait(ctx, fn)) }) })
		}
	}
}

func TestWaitingUnderALockThatAllWorkersWant(t *testing.T) {
	eachWait(t, func(t *testing.T, wait func(fn func())) {
		g := group(t, 4)
		var arrived, ran atomic.Int32
		once := sync.OnceFunc(func() {
			testkit.Until(func() bool { return arrived.Load() >= 4 })
			wait(func() { ran.Inc() })
		})
		for range 8 {
			spawn(g, func() { arrived.Inc(); once() })
		}
		require.NoError(t, g.Wait(t.Context()))
		assert.Equal(t, int32(4), ran.Load())
	})
}

func TestAWaiterFromOutsideEndsAStall(t *testing.T) {
	for _, ctx := range []context.Context{context.Background(), t.Context()} {
		p := testkit.Pool(t, 2)
		blocked, meet := task.NewGroup(ctx, task.On(p)), testkit.Barrier(3)
		var mu sync.RWMutex
		mu.Lock()
		for range 2 {
			spawn(blocked, func() { meet(); mu.RLock() })
		}
		meet()
		_, err := spawn(task.NewGroup(ctx, task.On(p)), func() {}).Wait(ctx)
		mu.Unlock()
		require.NoError(t, err)
	}
}

func TestWaitingStartsLittleOuterWork(t *testing.T) {
	eachWait(t, func(t *testing.T, wait func(fn func())) {
		const width = 4
		g := group(t, width)
		var open testkit.Peak
		for range 600 {
			spawn(g, func() { open.Add(1); wait(func() { testkit.Spin(5 * time.Microsecond) }); open.Add(-1) })
		}
		require.NoError(t, g.Wait(t.Context()))
		assert.LessOrEqual(t, open.Most, int64(8*width))
	})
}

func TestWorkStaysOnThePoolThatItRunsInside(t *testing.T) {
	pool.SetDefault(testkit.Pool(t, 16))
	defer pool.SetDefault(nil)
	eachWait(t, func(t *testing.T, wait func(fn func())) {
		p := testkit.Pool(t, 2)
		library := func(int, int) {
			wait(func() {
				parallel.Do(4, func(int, int) { time.Sleep(50 * time.Microsecond) })
				task.Recurse(eightWay(func() { parallel.For(9, func(int, int) { time.Sleep(time.Microsecond) }) }), 3)
			})
		}
		parallel.Do(2, library, parallel.On(p))
		g := task.NewGroup(t.Context(), task.On(p))
		spawn(g, func() { parallel.Do(2, library) })
		require.NoError(t, g.Wait(t.Context()))
		assert.Zero(t, pool.Default().Stats())
	})
}

func TestAWaiterReturnsInTimeFromATaskThatItStarted(t *testing.T) {
	for name, wait := range waits {
		if name == "graph" { // Run returns only when no task is left running.
			continue
		}
		g, stop := group(t, 1), make(chan struct{})
		spawn(g, func() {
			ctx, cancel := context.WithCancel(t.Context())
			assert.ErrorIs(t, wait(ctx, func() { cancel(); <-stop }), context.Canceled, name)
			close(stop)
		})
		require.NoError(t, g.Wait(t.Context()))
	}
}

func TestSelfWaitOnAHelper(t *testing.T) {
	g, meet := group(t, 4), testkit.Barrier(2)
	self := make(chan *task.Future[int], 1)
	self <- spawn(g, func() {
		f := <-self
		parallel.Do(2, func(int, int) {
			meet()
			_, err := f.Wait(context.Background())
			assert.ErrorIs(t, err, task.ErrSelfWait)
			assert.ErrorIs(t, g.Wait(context.Background()), task.ErrSelfWait)
		}, parallel.Name(time.Now().String()))
		task.Recurse(eightWay(func() {
			time.Sleep(time.Millisecond)
			assert.ErrorIs(t, g.Wait(context.Background()), task.ErrSelfWait)
		}), 8)
	})
	require.NoError(t, g.Wait(t.Context()))
}

func TestACycleOfRespawnsTimesOut(t *testing.T) {
	g, peers := group(t, 2), [2]chan *task.Future[int]{make(chan *task.Future[int], 1), make(chan *task.Future[int], 1)}
	var last *task.Future[int]
	for i := range peers {
		last = task.Spawn(g, func(t *task.Task) (int, error) { t.Respawn(<-peers[i]); return 0, nil })
		peers[1-i] <- last
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := last.Wait(ctx)
	require.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestCloseDoesNotWaitForAPromise(t *testing.T) {
	for _, ctx := range []context.Context{context.Background(), t.Context()} {
		p := testkit.Pool(t, 2)
		g := task.NewGroup(ctx, task.On(p))
		promise, resolve := task.NewPromise[int](g)
		wait := func(int, int) { _, _ = promise.Wait(ctx) }
		spawn(g, func() { wait(0, 0) })
		spawn(g, func() { parallel.Do(2, wait) })
		spawn(g, func() { assert.NoError(t, waits["group"](ctx, func() { wait(0, 0) })) })
		slow := spawn(g, func() { time.Sleep(5 * time.Millisecond) })
		after := spawn(g, func() { _, _ = slow.Wait(ctx); time.Sleep(time.Millisecond) })
		p.Close()
		assert.True(t, after.Done())
		resolve(0, nil)
		require.NoError(t, g.Wait(ctx))
	}
}

func TestAPanicIsLoggedUnlessDelivered(t *testing.T) {
	logged, stop := testkit.CaptureLog(t), make(chan struct{})
	var wg sync.WaitGroup
	// In each, one body panics while another cannot end.
	stuck := func(name string, culprit int) func(id, n int) {
		meet := testkit.Barrier(2)
		return func(id, _ int) {
			if meet(); id == culprit {
				panic(name)
			}
			<-stop
		}
	}
	for culprit, name := range []string{"lost on a caller", "lost on a helper"} {
		on := parallel.On(testkit.Pool(t, 2))
		wg.Go(func() {
			testkit.Recovered(func() { parallel.Do(2, stuck(name, culprit), on, parallel.Name(name+time.Now().String())) })
		})
	}
	g, body := group(t, 2), stuck("lost in a group", 0)
	spawn(g, func() { body(0, 2) })
	spawn(g, func() { body(1, 2) })
	wg.Go(func() { _ = g.Wait(t.Context()) })
	s := stream.New(stream.On(testkit.Pool(t, 2)))
	_, _ = s.Launch(stream.Config{Grid: stream.Size1(1)}, func(*stream.Block) { panic("lost in a stream") })

	testkit.Recovered(func() { parallel.Do(8, func(int, int) { parallel.Do(8, func(int, int) { panic("delivered") }) }) })
	testkit.Recovered(func() { task.Recurse(eightWay(func() { panic("delivered") }), 64) })
	for _, wait := range waits {
		first := true
		var mu sync.Mutex
		require.Error(t, wait(t.Context(), func() {
			mu.Lock()
			defer mu.Unlock()
			if first {
				first = false
				panic("delivered")
			}
		}))
	}
	testkit.Until(func() bool { return strings.Count(logged(), "a panic has reached nobody") >= 4 })
	time.Sleep(200 * time.Millisecond)
	close(stop)
	wg.Wait()
	require.Error(t, s.Synchronize(t.Context()))
	assert.Equal(t, 4, strings.Count(logged(), "second: lost"))
	assert.NotContains(t, logged(), "second: delivered")
	assert.Contains(t, logged(), "waiting_test.go")
}

func TestABubbleWaitsForAFutureFromOutside(t *testing.T) {
	outer, started := group(t, 2), make(chan struct{})
	slow := spawn(outer, func() { <-started; time.Sleep(5 * time.Millisecond) })
	synctest.Test(t, func(t *testing.T) {
		g, s, inside := group(t, 2), stream.New(), make(chan int, 2)
		spawn(g, func() { inside <- 1 }, task.After(slow))
		require.NoError(t, s.WaitFor(slow))
		_, _ = s.Host(func() error { inside <- 1; return nil })
		close(started)
		require.NoError(t, g.Wait(t.Context()))
		require.NoError(t, s.Synchronize(t.Context()))
		assert.Len(t, inside, 2)
	})
}

func TestDependenciesInheritPriority(t *testing.T) {
	low, high := task.Priority(pool.Low), task.Priority(pool.High)
	for name, submit := range map[string]func(g *task.Group, urgent func()){
		"futures": func(g *task.Group, urgent func()) {
			spawn(g, urgent, high, task.After(spawn(g, func() {}, low, task.After(spawn(g, func() {}, low)))))
		},
		"data": func(g *task.Group, urgent func()) {
			var x int
			spawn(g, func() {}, low, task.Writes(&x))
			spawn(g, urgent, high, task.Reads(&x))
		},
		"an event": func(g *task.Group, urgent func()) {
			s := stream.New(stream.Priority(pool.Low))
			_ = s.WaitFor(spawn(g, func() {}, low))
			spawn(g, urgent, high, task.After(s.Record()))
		},
		"a gate": func(g *task.Group, urgent func()) {
			s := stream.New(stream.Priority(pool.High))
			_ = s.WaitFor(spawn(g, func() {}, low))
			_, _ = s.Host(func() error { urgent(); return nil })
		},
	} {
		g := group(t, 1)
		var regular atomic.Int32
		before := make(chan int32, 1)
		spawn(g, func() {
			for range 300 {
				spawn(g, func() { regular.Inc() })
			}
			submit(g, func() { before <- regular.Load() })
		})
		assert.Zero(t, <-before, name)
	}
	graph, regular := task.NewGraph(task.On(testkit.Pool(t, 1))), 0
	root := graph.Add(do(func() {}))
	for range 300 {
		graph.Add(do(func() { regular++ }), task.After(root))
	}
	graph.Add(do(func() { assert.Zero(t, regular) }), high, task.After(graph.Add(do(func() {}), low, task.After(root))))
	require.NoError(t, graph.Run(t.Context()))
}

func TestALongLeafHidesNoFork(t *testing.T) {
	for _, depth := range []int{0, 100} {
		meet := testkit.Barrier(2)
		var descend func(s *stack, n int) int
		descend = func(s *stack, n int) int {
			switch {
			case n == -1:
				meet()
			case n == depth+1:
				time.Sleep(100 * time.Microsecond) // It is no short recursion.
				for range 100_000 {
					s.Fork(0)
					s.Join()
				}
				s.Fork(-1)
				meet()
				s.Join()
			case n > 0:
				s.Fork(0)
				descend(s, n+1)
				s.Join()
			}
			return 0
		}
		task.Recurse(descend, 1, task.On(testkit.Pool(t, 2)))
	}
}

func heapInUse() uint64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&m)
	return m.HeapAlloc
}

func TestABurstOfAddressesLeavesNoMark(t *testing.T) {
	g, keys := group(t, 2), make([]byte, 200_000)
	before := heapInUse()
	gate, open := task.NewPromise[int](g)
	for i := range keys {
		require.NoError(t, g.Go(do(func() {}), task.After(gate), task.Writes(&keys[i])))
	}
	open(0, nil)
	require.NoError(t, g.Wait(t.Context()))
	assert.Less(t, heapInUse(), before+1<<19)
	require.NoError(t, g.Close())
}

func TestAnAmpleBudgetLeavesTheFullWidth(t *testing.T) {
	const chains, length = 8, 20
	for _, memory := range []task.Option{task.Memory(1<<20, 0), task.Memory(0, 1<<19)} {
		g := task.NewGraph(task.On(testkit.Pool(t, chains)), task.Budget(16<<20))
		var meetings [length]func()
		var last [chains][]task.Dependency
		for chain := range chains {
			for i := range meetings {
				if chain == 0 {
					meetings[i] = testkit.Barrier(chains)
				}
				last[chain] = []task.Dependency{g.Add(do(meetings[i]), memory, task.After(last[chain]...))}
			}
		}
		require.NoError(t, g.Run(t.Context()))
	}
}

func TestAProducerBehindAPromiseNeverWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, other, s, began := group(t, 2), group(t, 2), stream.New(), time.Now()
		for range 3 {
			promise, resolve := task.NewPromise[int](other)
			require.NoError(t, s.WaitFor(spawn(other, func() {}, task.After(promise))))
			event := s.Record()
			for range 20_000 {
				_, err := s.Host(func() error { return nil })
				require.NoError(t, err)
				require.NoError(t, g.Go(do(func() {}), task.After(event)))
			}
			resolve(0, nil)
			require.NoError(t, s.Synchronize(t.Context()))
			require.NoError(t, g.Wait(t.Context()))
		}
		assert.Less(t, time.Since(began), 10*time.Millisecond)
	})
}

func TestAProducersPatienceDoesNotGrowOverRounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := group(t, 1)
		for range 4 {
			gate, began := make(chan struct{}), time.Now()
			for range 20_000 {
				require.NoError(t, g.Go(do(func() { <-gate })))
			}
			close(gate)
			require.NoError(t, g.Wait(t.Context()))
			assert.Equal(t, 100*time.Millisecond, time.Since(began))
		}
	})
}

func TestSelfWaitThroughOtherWork(t *testing.T) {
	g := group(t, 1)
	s, queued := stream.New(), make(chan struct{})
	behind := spawn(g, func() {
		<-queued
		assert.ErrorIs(t, s.Synchronize(context.Background()), task.ErrSelfWait)
	})
	require.NoError(t, s.WaitFor(behind))
	close(queued)
	var descend func(depth int)
	descend = func(depth int) {
		if depth == 0 {
			assert.ErrorIs(t, g.Wait(context.Background()), task.ErrSelfWait)
			return
		}
		_, _ = spawn(task.NewGroup(context.Background()), func() { descend(depth - 1) }).Wait(context.Background())
	}
	spawn(g, func() { descend(1100) })
	require.NoError(t, g.Wait(t.Context()))
}

func TestAWaiterLendsItsPlacesInAllPools(t *testing.T) {
	first, second := group(t, 1), group(t, 2)
	promise, resolve := task.NewPromise[int](first)
	spawn(first, func() {
		spawn(first, func() { resolve(0, nil) })
		_, _ = spawn(second, func() {
			_, _ = spawn(second, func() { _, _ = promise.Wait(context.Background()) }).Wait(t.Context())
		}).Wait(context.Background())
	})
	require.NoError(t, first.Wait(t.Context()))
}

func TestATaskRunsBesideASlotThatIsFilledAgain(t *testing.T) {
	p := testkit.Pool(t, 4)
	g := task.NewGroup(context.Background(), task.On(p))
	for range 100 {
		for range 5 {
			require.NoError(t, g.Go(do(func() {})))
			require.NoError(t, g.Wait(context.Background()))
		}
		var slot [1]pool.Slot
		testkit.Until(func() bool { return p.TryAcquire(slot[:]) == 1 })
		if slot[0].Fill(&callable.Do{Body: func(int, int) {}}); !slot[0].TakeBack() {
			slot[0].Wait()
		}
		meet := testkit.Barrier(2)
		require.NoError(t, g.Go(do(meet)))
		slot[0].Fill(&callable.Do{Body: func(int, int) { meet() }})
		testkit.Until(slot[0].Done)
		slot[0].Release()
	}
}

func TestAGraphOutlastsAGoexitOnItsCaller(t *testing.T) {
	g := task.NewGraph(task.On(testkit.Pool(t, 2)))
	var ended atomic.Int32
	for range 6 {
		g.Add(do(func() { time.Sleep(time.Millisecond); ended.Inc(); runtime.Goexit() }))
	}
	testkit.Exits(func() { _ = g.Run(context.Background()) })
	assert.Equal(t, int32(6), ended.Load())
}

func TestARespawningTaskLetsGoOfPastDependencies(t *testing.T) {
	g := group(t, 2)
	never, resolve := task.NewPromise[int](g)
	testkit.Collected(func(buffer *[1 << 16]byte) {
		past, keep := task.NewPromise[*[1 << 16]byte](g)
		task.Spawn(g, func(t *task.Task) (int, error) {
			if !never.Done() {
				t.Respawn(never)
			}
			return 0, nil
		}, task.After(past))
		keep(buffer, nil)
	})
	resolve(0, nil)
	require.NoError(t, g.Wait(t.Context()))
}

func TestAContextFromOutsideEndsAWaitInABubble(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	ctx.Done() // Its channel is made on first use.
	synctest.Test(t, func(t *testing.T) {
		never, _ := task.NewPromise[int](group(t, 1))
		_, err := never.Wait(ctx)
		require.ErrorIs(t, err, context.DeadlineExceeded)
	})
}

func TestAPromiseReleasesUrgentTasksFirst(t *testing.T) {
	for range 20 {
		g := group(t, 1)
		var order []pool.Priority
		gate, open := task.NewPromise[int](g)
		for _, p := range []pool.Priority{pool.Low, pool.Regular, pool.High} {
			spawn(g, func() { order = append(order, p) }, task.After(gate), task.Priority(p))
		}
		open(0, nil)
		require.NoError(t, g.Wait(t.Context()))
		require.Equal(t, []pool.Priority{pool.High, pool.Regular, pool.Low}, order)
	}
}

func TestPanickingWithAnExitedTasksErrorLeavesItAlone(t *testing.T) {
	p := testkit.Pool(t, 2)
	exited := task.Spawn(task.NewGroup(t.Context(), task.On(p)), func(*task.Task) (int, error) { runtime.Goexit(); return 0, nil })
	_, err := exited.Wait(t.Context())
	raised := testkit.Recovered(func() { parallel.For(1, func(int, int) { panic(err) }, parallel.On(p)) })
	assert.ErrorIs(t, raised.(error), pool.ErrGoexit)
	assert.ErrorIs(t, exited.Err(), pool.ErrGoexit)
}
