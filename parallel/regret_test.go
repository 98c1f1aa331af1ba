package parallel_test

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/testkit"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/pool"
)

func TestABodyThatIsMostlySetUpGetsFewPieces(t *testing.T) {
	for _, workers := range []int{2, 8} {
		on := parallel.On(testkit.Pool(t, workers))
		var mu sync.Mutex
		histogram, pieces := make([]int32, 1<<16), 0
		body := func(lo, hi int) {
			local := make([]int32, len(histogram))
			for i := lo; i < hi; i++ {
				local[i*31%len(local)]++
			}
			mu.Lock()
			defer mu.Unlock()
			for bin, n := range local {
				histogram[bin] += n
			}
			pieces++
		}
		// A piece that loses its CPU looks heavy, so only the simulator can hold every call to this.
		testkit.Until(func() bool {
			pieces = 0
			parallel.For(50_000, body, on, fresh())
			require.LessOrEqual(t, pieces, 97*workers)
			return pieces <= 10*workers
		})
	}
}

// jump moves the engine's clock until the test ends.
func jump(t *testing.T, by time.Duration) {
	host.Poke(&host.Skew, host.Peek(&host.Skew)+by)
	t.Cleanup(func() { host.Poke(&host.Skew, 0) })
}

func TestPiecesAreBoundedWhateverTheClockSays(t *testing.T) {
	on := parallel.On(testkit.Pool(t, 4))
	for _, each := range []time.Duration{0, time.Second, -time.Second} {
		for range 5 {
			var pieces [4]int
			var mu sync.Mutex
			parallel.For1D(parallel.N(1<<20), func(worker int, x R) {
				mu.Lock()
				defer mu.Unlock()
				jump(t, each*time.Duration(x.Len()))
				pieces[worker]++
			}, on)
			for _, n := range pieces {
				require.LessOrEqual(t, n, cost.MaxPieces+1)
			}
		}
	}
}

// overlap returns a body that returns only when two have entered it.
func overlap() func(int, int) {
	meet := testkit.Barrier(2)
	return func(int, int) { meet() }
}

func TestTwoLongItemsOverlapAfterShortLoopsWithGarbage(t *testing.T) {
	testkit.EachMode(t, 2, func(_ *testing.T, p *pool.Pool) {
		var garbage []byte
		for range 10 {
			for began := time.Now(); time.Since(began) < 10*time.Millisecond; {
				parallel.For(64, func(lo, hi int) { testkit.Spin(time.Duration(hi-lo) * 50) }, parallel.On(p))
				garbage = make([]byte, 1<<14)
			}
			parallel.Do(2, overlap(), parallel.On(p), fresh())
		}
		runtime.KeepAlive(garbage)
	})
}

// eightHeavy is 64 items, of which eight in a row sleep when it is switched on.
type eightHeavy struct {
	first   int
	on      bool
	running testkit.Peak
}

func (e *eightHeavy) run(lo, hi int) {
	for i := max(lo, e.first); e.on && i < min(hi, e.first+8); i++ {
		e.running.Add(1)
		time.Sleep(20 * time.Millisecond)
		e.running.Add(-1)
	}
}

// overlapAfterCheapCalls returns the most heavy items that ran at once.
func (e *eightHeavy) overlapAfterCheapCalls(loop func()) int64 {
	for range 100 {
		loop()
	}
	e.on, e.running.Most = true, 0
	loop()
	e.on = false
	return e.running.Most
}

func TestASurpriseIsSerialOnceAtMost(t *testing.T) {
	e, on, name := eightHeavy{first: 40}, parallel.On(testkit.Pool(t, 8)), fresh()
	loop := func() { parallel.For(64, e.run, on, name) }
	e.overlapAfterCheapCalls(loop)
	for range 3 {
		assert.Greater(t, e.overlapAfterCheapCalls(loop), int64(1))
	}
}

func TestPreemptedCallersDoNotGoOnToCutTheirLoops(t *testing.T) {
	if testing.Short() || host.Race {
		t.Skip("the loops must be brief")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	on, name := parallel.On(testkit.Pool(t, 2)), fresh()
	const callers, calls, n = 16, 200_000, 1024 // Enough to outlast the first alarms, which buy up to 40 ms each.
	var pieces atomic.Int64
	var wg sync.WaitGroup
	for range callers {
		wg.Go(func() {
			v := make([]int, n)
			body := func(lo, hi int) {
				if lo > 0 && hi < n {
					pieces.Inc()
				}
				for i := lo; i < hi; i++ {
					v[i] = v[i]*3 + i
				}
			}
			for range calls {
				parallel.For(n, body, on, name)
			}
		})
	}
	wg.Wait()
	assert.Less(t, pieces.Load(), int64(callers*calls))
}

func TestItemsAndTilesNoticeASurpriseWithinTheCall(t *testing.T) {
	for _, first := range []int{0, 1, 30, 56} {
		e, on, name := eightHeavy{first: first}, parallel.On(testkit.Pool(t, 8)), fresh()
		item, tile := func(id, _ int) { e.run(id, id+1) }, func(_ int, x, _ R) { e.run(x.Start, x.Stop) }
		assert.Greater(t, e.overlapAfterCheapCalls(func() { parallel.Do(64, item, on, name) }), int64(1), first)
		assert.Greater(t, e.overlapAfterCheapCalls(func() {
			parallel.For2D(parallel.N(64), parallel.N(4), tile, on, name, parallel.Tile(1, 4))
		}), int64(1), first)
	}
}

func TestItemsThatTurnHeavyWhileSharedRunOnceAndOverlap(t *testing.T) {
	for _, workers := range []int{2, 5, 20} {
		for _, first := range []int{0, 13, 40, 56} {
			e, on, name := eightHeavy{first: first}, parallel.On(testkit.Pool(t, workers)), fresh()
			var calls [64]int
			most := e.overlapAfterCheapCalls(func() {
				parallel.Do(len(calls), func(id, _ int) {
					calls[id]++
					testkit.Spin(100)
					e.run(id, id+1)
				}, on, name)
			})
			assert.Greater(t, most, int64(1), first)
			assert.Equal(t, slices.Repeat([]int{101}, len(calls)), calls[:])
		}
	}
}

// lateTimer is a context whose timer never fires, as may happen when every P is busy.
type lateTimer struct {
	context.Context //nolint:containedctx // It is one.
	deadline        time.Time
}

func (l lateTimer) Deadline() (time.Time, bool) { return l.deadline, true }

func TestTryTrustsNeitherHistoryNorTimers(t *testing.T) {
	for _, workers := range []int{1, 4} {
		on, heavy := parallel.On(testkit.Pool(t, workers)), false
		var done atomic.Int32
		body := func(_ int, x R) error {
			for i := 0; heavy && i < x.Len(); i++ {
				time.Sleep(time.Millisecond)
				done.Inc()
			}
			return nil
		}
		for range 100 {
			require.NoError(t, parallel.Try(t.Context(), parallel.N(8000), body, on))
		}
		heavy = true
		err := parallel.Try(lateTimer{t.Context(), time.Now().Add(20 * time.Millisecond)}, parallel.N(8000), body, on)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.LessOrEqual(t, int(done.Load()), 50*workers)
	}
}

func TestSharingOutlivesAJumpOfTheClock(t *testing.T) {
	p, name := testkit.Pool(t, 2), fresh()
	var helped atomic.Bool
	body := func(worker int, x R) {
		helped.CompareAndSwap(false, worker != 0)
		time.Sleep(time.Duration(x.Len()) * 100 * time.Microsecond)
	}
	began := time.Now()
	for _, by := range []time.Duration{0, -time.Hour, -1000 * time.Hour} {
		jump(t, by)
		helped.Store(false)
		testkit.Until(func() bool {
			parallel.For1D(parallel.N(20), body, parallel.On(p), name)
			return helped.Load()
		})
	}
	p.Close()
	stats := p.Stats()
	assert.Positive(t, stats.Busy)
	assert.Less(t, stats.Busy+stats.Spinning, 2*time.Since(began))
}

func TestTheWidestLoopsUseEveryWorker(t *testing.T) {
	for _, workers := range []int{9, 64, 65, 256} {
		p := testkit.Pool(t, workers)
		var ran atomic.Int32
		fullWidth(p, func(int) { ran.Inc() })
		assert.Equal(t, int32(workers), ran.Load())
	}
}

func TestNestedLoopsFillAWidePool(t *testing.T) {
	for _, shape := range [][2]int{{4, 16}, {16, 4}, {4, 64}, {64, 4}} {
		on, meet := parallel.On(testkit.Pool(t, shape[0]*shape[1])), testkit.Barrier(shape[0]*shape[1])
		name := fresh()
		parallel.Do(shape[0], func(int, int) { parallel.Do(shape[1], func(int, int) { meet() }, on, name) }, on, name)
	}
}

func TestALeaderThatIsTakenBackLeavesNoTeamIdle(t *testing.T) {
	on, name := parallel.On(testkit.Pool(t, 64)), fresh()
	for range 4 {
		meet := testkit.Barrier(56)
		parallel.Do(64, func(id, _ int) {
			if id >= 8 {
				time.Sleep(time.Millisecond)
				meet()
			}
		}, on, name)
	}
}

func TestWorkersThatComeFreeJoinATeamWithinATeam(t *testing.T) {
	p := testkit.Pool(t, 16)
	var held [14]pool.Slot
	require.Equal(t, len(held), p.TryAcquire(held[:]))
	release := sync.OnceFunc(func() {
		for i := range held {
			held[i].Release()
		}
	})
	meet := testkit.Barrier(16)
	parallel.Do(16, func(int, int) { time.Sleep(time.Millisecond); release(); meet() }, parallel.On(p), fresh())
}
