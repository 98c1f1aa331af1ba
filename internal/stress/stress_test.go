// Package stress_test mixes every feature and fault at random, against serial oracles.
//
//	go test ./internal/stress -timeout 0 -stress 10m -seed 7
package stress_test

import (
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"go.uber.org/atomic"

	"github.com/spindle/spindle/affinity"
	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/split"
	"github.com/spindle/spindle/internal/testkit"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/parallel/stream"
	"github.com/spindle/spindle/parallel/task"
	"github.com/spindle/spindle/pool"
)

var (
	duration = flag.Duration("stress", 2*time.Second, "how long to run")
	seed     = flag.Uint64("seed", 1, "seed of the first round")
)

func TestMain(m *testing.M) { testkit.Main(m) }

var errPlanted = errors.New("planted")

// actor is one goroutine's view of a round.
type actor struct {
	*rand.Rand
	t     *testing.T
	pool  *pool.Pool
	depth int
}

// nest now and then does more work inside a body.
func (a actor) nest(key uint64, i int) {
	if rng := rand.NewPCG(key, uint64(i)); a.depth < 2 && rng.Uint64()%64 == 0 {
		actor{rand.New(rng), a.t, a.pool, a.depth + 1}.act()
	}
}

func (a actor) size() int { return a.IntN(1 << a.IntN(11>>a.depth+1)) }

// work returns a body's work for each index, which is the same whoever runs it.
func (a actor) work() (run func(i int) uint64, oracle func(i int) uint64) {
	key, delay := a.Uint64(), time.Duration(a.IntN(3)*a.IntN(1500))
	nesting := a.IntN(4) == 0
	oracle = func(i int) uint64 { return (key + uint64(i)) * 0x9e3779b97f4a7c15 >> 20 }
	return func(i int) uint64 {
		if delay > 0 && oracle(i)%3 == 0 {
			for range delay / 50 {
				_ = time.Now()
			}
		}
		if nesting {
			a.nest(key, i)
		}
		return oracle(i)
	}, oracle
}

// tolerate passes an error that only says that the pool was closed meanwhile.
func (a actor) tolerate(err error) (refused bool) {
	refused = errors.Is(err, task.ErrClosed) && a.pool.Closed()
	assert.True(a.t, err == nil || refused, err)
	return refused
}

func total(n int, f func(int) uint64) (sum uint64) {
	for i := range n {
		sum += f(i)
	}
	return sum
}

func (a actor) act() {
	[]func(){a.loop, a.loop, a.reduction, a.failingLoop, a.slots, a.recursion, a.futures, a.graph, a.streams}[a.IntN(9)]()
}

func (a actor) loop() {
	cols := 1 + a.IntN(5)
	cells, inUse := make([]uint64, a.size()*cols), make([]bool, a.pool.Size())
	run, oracle := a.work()
	repeats := 1 + a.IntN(4)
	for range repeats {
		parallel.For2D(parallel.N(len(cells)/cols), parallel.N(cols), func(worker int, x, y parallel.Range) {
			if inUse[worker] {
				a.t.Error("two bodies share a worker id")
			}
			inUse[worker] = true
			for i := range x.All() {
				for j := range y.All() {
					cells[i*cols+j] += run(i*cols + j)
				}
			}
			inUse[worker] = false
		}, parallel.On(a.pool), parallel.Grain(1+a.IntN(3)))
	}
	for i, got := range cells {
		if got != uint64(repeats)*oracle(i) {
			a.t.Errorf("cell %d of %d is wrong", i, len(cells))
		}
	}
}

func (a actor) reduction() {
	n := a.size()
	run, oracle := a.work()
	sum := func(f func(int) uint64, opt parallel.Option) float64 {
		return parallel.ReduceFloat64(parallel.N(n), func(_ int, x parallel.Range) (sum float64) {
			for i := range x.All() {
				sum += float64(f(i)) / 3
			}
			return sum
		}, opt)
	}
	assert.Zero(a.t, sum(oracle, parallel.Workers(1))-sum(run, parallel.On(a.pool)))
}

func (a actor) failingLoop() {
	n, how, every := 1+a.size(), a.IntN(3), 1+a.IntN(100)
	run, _ := a.work()
	var running atomic.Int32
	var err error
	var panicked any
	// A goroutine of its own could not hand on a worker that this one is holding.
	exited := false
	pool.Block(func() {
		exited = testkit.Exits(func() {
			panicked = testkit.Recovered(func() {
				err = parallel.Try(context.Background(), parallel.N(n), func(_ int, x parallel.Range) error {
					running.Inc()
					defer running.Dec()
					for i := range x.All() {
						if run(i); (n-1-i)%every == 0 {
							[]func(){func() {}, func() { panic(errPlanted) }, runtime.Goexit}[how]()
							return errPlanted
						}
					}
					return nil
				}, parallel.On(a.pool))
			})
		})
	})
	assert.Zero(a.t, running.Load())
	assert.Equal(a.t, []bool{how == 0, how == 1, how == 2}, []bool{err != nil, panicked != nil, exited})
}

type counter struct{ calls int }

func (c *counter) Call(int) { c.calls++ }

func (a actor) slots() {
	var slots [3]pool.Slot
	var counters [3]counter
	for i := range a.pool.TryAcquire(slots[:]) {
		slots[i].Fill(&counters[i])
		if a.IntN(2) == 0 {
			runtime.Gosched()
		}
		slots[i].Wait()
		slots[i].Release()
		assert.Equal(a.t, 1, counters[i].calls)
	}
}

func (a actor) recursion() {
	n := 1 + a.size()
	run, oracle := a.work()
	assert.Equal(a.t, total(n, oracle), task.Recurse(func(s *task.Stack[[2]int, uint64], r [2]int) uint64 {
		if r[1]-r[0] == 1 {
			return run(r[0])
		}
		mid := r[0] + max((r[1]-r[0])/3, 1)
		s.Fork([2]int{r[0], mid})
		s.Fork([2]int{mid, r[1]})
		return s.Join() + s.Join()
	}, [2]int{0, n}, task.On(a.pool)))
}

func (a actor) futures() {
	ctx, n := context.Background(), 1+a.size()/4
	run, oracle := a.work()
	g, style := task.NewGroup(ctx, task.On(a.pool)), a.Uint64()
	var sum func(lo, hi int) *task.Future[uint64]
	sum = func(lo, hi int) *task.Future[uint64] {
		var left, right *task.Future[uint64]
		return task.Spawn(g, func(t *task.Task) (uint64, error) {
			if hi-lo == 1 {
				return run(lo), nil
			}
			if left == nil {
				if left, right = sum(lo, (lo+hi)/2), sum((lo+hi)/2, hi); style>>(lo%64)&1 == 0 {
					t.Respawn(left, right)
					return 0, nil
				}
			}
			x, errX := left.Wait(ctx)
			y, errY := right.Wait(ctx)
			return x + y, errors.Join(errX, errY)
		}, task.Priority(pool.Priority(hi%3-1)))
	}
	if got, err := sum(0, n).Wait(ctx); !a.tolerate(err) {
		assert.Equal(a.t, total(n, oracle), got)
	}
	assert.NoError(a.t, g.Close())
}

func (a actor) graph() {
	run, oracle := a.work()
	g := task.NewGraph(task.On(a.pool), task.Budget(100))
	var got, want [5]uint64
	for i := range a.size() / 4 {
		to, from := a.IntN(5), a.IntN(5)
		want[to] = 31*want[from] + oracle(i)
		g.Add(func(*task.Task) error { got[to] = 31*got[from] + run(i); return nil },
			task.Reads(&got[from]), task.Writes(&got[to]), task.Memory(a.Int64N(100), 0))
	}
	for range 2 {
		if clear(got[:]); !a.tolerate(g.Run(context.Background())) {
			assert.Equal(a.t, want, got)
		}
	}
}

func (a actor) streams() {
	run, oracle := a.work()
	pair := [2]*stream.Stream{stream.New(stream.On(a.pool)), stream.New(stream.On(a.pool))}
	cells, rounds, refused := make([]uint64, a.size()/4), a.IntN(6), false
	for round := 0; round < rounds && !refused; round++ {
		s := pair[round%2]
		err := s.WaitFor(pair[1-round%2].Record())
		if err == nil {
			_, err = s.Launch(stream.Config{Grid: stream.Size1(len(cells))}, func(b *stream.Block) {
				cells[b.Index.X] = 3*cells[b.Index.X] + run(b.Index.X+round)
			})
		}
		refused = a.tolerate(err)
	}
	for _, s := range pair {
		refused = a.tolerate(s.Synchronize(context.Background())) || refused
	}
	for i := 0; i < len(cells) && !refused; i++ {
		var want uint64
		for round := range rounds {
			want = 3*want + oracle(i+round)
		}
		assert.Equal(a.t, want, cells[i])
	}
}

func round(t *testing.T, seed uint64) {
	rng := rand.New(rand.NewPCG(seed, 0))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS([]int{1, 2, 2, 4, 9}[rng.IntN(5)]))
	p := pool.Default()
	if rng.IntN(4) > 0 {
		var opts []pool.Option
		if _, err := affinity.Allowed(); rng.IntN(3) == 0 && err == nil {
			opts = append(opts, pool.Pinned(affinity.Spread))
		}
		p, _ = pool.New(append(opts, pool.Workers([]int{1, 2, 3, 8, 40}[rng.IntN(5)]))...)
		defer p.Close()
	}
	watchdog := time.AfterFunc(2*testkit.Patience, func() {
		stacks := make([]byte, 1<<22)
		panic("the round hangs\n" + string(stacks[:runtime.Stack(stacks, true)]))
	})
	defer watchdog.Stop()

	split.Expose = host.Race && rng.IntN(2) == 0
	var wg sync.WaitGroup
	for id := range uint64(1 + rng.IntN(4)) {
		wg.Go(func() {
			a := actor{rand.New(rand.NewPCG(seed, 1+id)), t, p, 0}
			for range 12 {
				a.act()
				switch gap := a.IntN(100); {
				case gap == 0 && p != pool.Default():
					p.Close()
				case gap == 1:
					runtime.GC()
				case gap < 30:
					testkit.Spin(time.Duration(a.IntN(150)) * time.Microsecond)
				}
			}
		})
	}
	if rng.IntN(8) == 0 {
		synctest.Test(t, func(t *testing.T) { actor{rng, t, p, 1}.act() })
	}
	wg.Wait()
	if rng.IntN(200) == 0 {
		time.Sleep(cost.RetireAfter + time.Duration(rng.IntN(10)-5)*time.Millisecond) // About when workers retire.
	}
}

func TestStress(t *testing.T) {
	next := *seed
	for began := time.Now(); time.Since(began) < *duration; next++ {
		if round(t, next); t.Failed() {
			t.Fatalf("failed with -seed %d", next)
		}
	}
	t.Logf("%d rounds", next-*seed)
}
