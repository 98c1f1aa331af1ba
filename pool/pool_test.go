package pool_test

import (
	"context"
	"fmt"
	"log"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/spindle/spindle/affinity"
	"github.com/spindle/spindle/internal/testkit"
	"github.com/spindle/spindle/parallel/task"
	"github.com/spindle/spindle/pool"
)

func TestNewChecksItsOptions(t *testing.T) {
	for _, n := range []int{-1, 0, pool.MaxWorkers + 1} {
		_, err := pool.New(pool.Workers(n))
		require.ErrorContains(t, err, fmt.Sprint("Workers is ", n))
	}
	_, err := pool.New(pool.Pinned(affinity.List(60000)))
	require.ErrorContains(t, err, "cannot pin")
}

func TestWorkersComeLateAndLeaveUnasked(t *testing.T) {
	testkit.Until(func() bool { return goleak.Find() == nil })
	before := runtime.NumGoroutine()
	p, err := pool.New(pool.Workers(8))
	require.NoError(t, err)
	pool.Default()
	assert.LessOrEqual(t, runtime.NumGoroutine(), before)
	for range 2 {
		onWorkers(t, p, func(int) {})
		testkit.Until(func() bool { return goleak.Find() == nil })
	}
	rested := p.Stats()
	time.Sleep(5 * time.Millisecond)
	assert.Equal(t, rested.Wakes, p.Stats().Wakes)
	assert.GreaterOrEqual(t, rested.Parks, int64(14))
}

func TestCloseFromAnywhere(t *testing.T) {
	testkit.EachMode(t, 4, func(t *testing.T, p *pool.Pool) {
		var once sync.Once
		onWorkers(t, p, func(int) { once.Do(p.Close); p.Close() })
		p.Close()
		assert.True(t, p.Closed())
		assert.Zero(t, p.TryAcquire(make([]pool.Slot, 1)))
		goleak.VerifyNone(t, goleak.IgnoreAnyFunction("testing.(*T).Run"))
	})
}

func TestWidthFollowsGOMAXPROCS(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(6))
	p, err := pool.New()
	require.NoError(t, err)
	size := p.Size()
	for _, procs := range []int{6, 1, 3, size + 2} {
		runtime.GOMAXPROCS(procs)
		testkit.Until(func() bool { return testkit.Width(p) == min(procs, size) })
		assert.Equal(t, size, p.Size())
	}
}

func TestSetDefault(t *testing.T) {
	builtIn, mine := pool.Default(), testkit.Pool(t, 3)
	pool.SetDefault(mine)
	assert.Same(t, mine, pool.Default())
	pool.SetDefault(nil)
	assert.Same(t, builtIn, pool.Default())
}

func TestPinnedWorkersKeepOffTheCallersCPU(t *testing.T) {
	cpus := testkit.NeedPinning(t)
	cpus = cpus[:min(len(cpus), 8)]
	var all []int
	for _, cpu := range cpus {
		all = append(all, cpu.ID)
	}
	p := testkit.Pool(t, len(all), pool.Pinned(affinity.List(all...)))
	for _, home := range all {
		used := make([]int, len(all))
		affinity.Run(home, func(error) {
			used[0] = home
			onWorkers(t, p, func(worker int) { used[worker] = affinity.Current() })
		})
		slices.Sort(used)
		assert.Equal(t, all, used)
	}
}

func ExampleNew() {
	p, err := pool.New(pool.Workers(4))
	if err != nil {
		log.Fatal(err)
	}
	defer p.Close()
	fmt.Println(p.Size())
	// Output: 4
}

func ExampleBlock() {
	p, err := pool.New(pool.Workers(1))
	if err != nil {
		log.Fatal(err)
	}
	defer p.Close()
	g, message := task.NewGroup(context.Background(), task.On(p)), make(chan string)
	// Whichever task starts first lends the only worker's place to the other.
	_ = g.Go(func(*task.Task) error { pool.Block(func() { fmt.Println(<-message) }); return nil })
	_ = g.Go(func(*task.Task) error { pool.Block(func() { message <- "no deadlock" }); return nil })
	fmt.Println(g.Wait(context.Background()))
	// Output:
	// no deadlock
	// <nil>
}
