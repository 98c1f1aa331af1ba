package parallel_test

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"
	"pgregory.net/rapid"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/testkit"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/pool"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type R = parallel.Range

func span(start, stop, inc int) R { return R{Start: start, Stop: stop, Inc: inc} }

// fresh gives a call no history, so that it is shared however short it is.
func fresh() parallel.Option {
	cost.Forget()
	return parallel.Name("fresh")
}

func visited(x R, opts ...parallel.Option) (indices []int) {
	var mu sync.Mutex
	parallel.For1D(x, func(_ int, piece R) {
		mu.Lock()
		defer mu.Unlock()
		if piece.Len() == 0 || piece.Inc != x.Inc {
			panic(fmt.Sprint("bad piece ", piece))
		}
		indices = slices.AppendSeq(indices, piece.All())
	}, opts...)
	slices.Sort(indices)
	return indices
}

func TestRangesVisitTheSerialIndices(t *testing.T) {
	for workers := 1; workers <= 9; workers++ {
		p := testkit.Pool(t, workers)
		for _, x := range []R{
			span(10, 20, 1), span(0, 10, 2), span(5, 100003, 16), span(0, -1, 1), span(10, 0, -3), span(3, 3, -1),
			span(math.MaxInt-100, math.MaxInt, 7), span(math.MinInt+100, math.MinInt, -7),
			span(math.MinInt, math.MaxInt, math.MaxInt/5), span(math.MaxInt, math.MinInt, math.MinInt),
		} {
			require.Equal(t, slices.Sorted(x.All()), visited(x, parallel.On(p), fresh()), x)
			require.Equal(t, slices.Sorted(x.All()), visited(x, parallel.On(p), parallel.Grain(3)), x)
		}
	}
}

func TestTheLongestRangeIsCoveredExactly(t *testing.T) {
	n := min(math.MaxInt, 1<<34+5)
	var covered atomic.Int64
	parallel.For(n, func(lo, hi int) { covered.Add(int64(hi - lo)) }, parallel.On(testkit.Pool(t, 3)))
	assert.Equal(t, int64(n), covered.Load())
}

func TestEveryCellOnceWithAnyOptions(t *testing.T) {
	pools := []*pool.Pool{testkit.Pool(t, 1), testkit.Pool(t, 2), testkit.Pool(t, 7), testkit.Pool(t, 33)}
	rapid.Check(t, func(t *rapid.T) {
		dims := rapid.IntRange(1, 3).Draw(t, "dims")
		r, n, tile := [3]R{parallel.N(1), parallel.N(1), parallel.N(1)}, [3]int{1, 1, 1}, [3]int{1, 1, 1}
		for i := 3 - dims; i < 3; i++ {
			n[i], tile[i] = rapid.IntRange(0, []int{0, 3000, 70, 17}[dims]).Draw(t, "n"), rapid.IntRange(1, 9).Draw(t, "tile")
			start, inc := rapid.IntRange(-9, 9).Draw(t, "start"), rapid.SampledFrom([]int{1, 3, -1, -2}).Draw(t, "inc")
			r[i] = span(start, start+n[i]*inc, inc)
		}
		p := rapid.SampledFrom(pools).Draw(t, "pool")
		grain, align, workers := rapid.IntRange(1, 300).Draw(t, "grain"), rapid.IntRange(1, 8).Draw(t, "align"), rapid.IntRange(1, 40).Draw(t, "workers")
		opts := []parallel.Option{parallel.On(p), parallel.Grain(grain), parallel.Align(align), parallel.Workers(workers), fresh()}
		tiled := rapid.Bool().Draw(t, "tiled")
		if tiled {
			opts = append(opts, parallel.Tile(tile[3-dims:]...))
		}

		counts, inUse := make([]atomic.Int32, n[0]*n[1]*n[2]), make([]atomic.Bool, min(workers, p.Size()))
		at := func(axis, index int) int { return (index - r[axis].Start) / r[axis].Inc }
		body := func(worker int, x, y, z R) {
			ok := !inUse[worker].Swap(true)
			defer inUse[worker].Store(false)
			if tiled {
				for i, piece := range [3]R{x, y, z} {
					from := at(i, piece.Start)
					ok = ok && from%tile[i] == 0 && piece.Len() == min(tile[i], n[i]-from)
				}
			} else {
				ok = ok && x.Len()*y.Len()*z.Len() >= min(grain, len(counts)) && at(2, z.Start)%align == 0
			}
			if !ok || len(counts) == 0 {
				panic(fmt.Sprint("bad piece ", worker, x, y, z))
			}
			testkit.Spin(time.Microsecond)
			for i := range x.All() {
				for j := range y.All() {
					for k := range z.All() {
						counts[(at(0, i)*n[1]+at(1, j))*n[2]+at(2, k)].Inc()
					}
				}
			}
		}
		for range 3 {
			switch dims {
			case 1:
				parallel.For1D(r[2], func(w int, z R) { body(w, r[0], r[1], z) }, opts...)
			case 2:
				parallel.For2D(r[1], r[2], func(w int, y, z R) { body(w, r[0], y, z) }, opts...)
			case 3:
				parallel.For3D(r[0], r[1], r[2], body, opts...)
			}
		}
		for i := range counts {
			if counts[i].Load() != 3 {
				t.Fatalf("cell %d was visited %d times in 3 loops", i, counts[i].Load())
			}
		}
	})
}

// allAtOnce returns a body that returns only when n workers have entered it.
func allAtOnce(n int) func(worker int) {
	meet, seen := testkit.Barrier(n), make([]bool, n)
	return func(worker int) {
		if !seen[worker] {
			seen[worker] = true
			meet()
		}
	}
}

// fullWidth runs fn on all participants at once. A new pool and a fresh site make that certain.
func fullWidth(p *pool.Pool, fn func(worker int)) {
	together := allAtOnce(p.Size())
	parallel.For1D(parallel.N(p.Size()), func(worker int, _ R) { together(worker); fn(worker) }, parallel.On(p), fresh())
}

func TestAnyShapeUsesEveryWorker(t *testing.T) {
	for _, n := range [][3]int{{1, 1, 100}, {1, 100, 1}, {1, 100, 2}, {3, 5, 17}, {7, 1, 13}} {
		testkit.EachMode(t, 8, func(_ *testing.T, p *pool.Pool) {
			together := allAtOnce(8)
			parallel.For3D(parallel.N(n[0]), parallel.N(n[1]), parallel.N(n[2]), func(w int, _, _, _ R) { together(w) }, parallel.On(p), fresh())
		})
	}
}

func TestRowsStayWholeWhenThereAreEnough(t *testing.T) {
	parallel.For2D(parallel.N(500), parallel.N(300), func(_ int, _, y R) {
		assert.Equal(t, parallel.N(300), y)
	}, parallel.On(testkit.Pool(t, 4)), fresh())
}

func TestNarrowAndWideLoopsAlternate(t *testing.T) {
	testkit.EachMode(t, 16, func(t *testing.T, p *pool.Pool) {
		for round := range 300 {
			runs := make([]int, []int{2, 64, 1, 5}[round%4])
			parallel.Do(len(runs), func(id, n int) { runs[id] += n; testkit.Spin(3 * time.Microsecond) }, parallel.On(p))
			require.Equal(t, slices.Repeat([]int{len(runs)}, len(runs)), runs)
		}
	})
}

func TestUnevenLoopsThatShareAHistoryCoverTheirRanges(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(6))
	on, name := parallel.On(testkit.Pool(t, 6)), fresh()
	var wg sync.WaitGroup
	for caller := range 2 {
		wg.Go(func() {
			for round := range 400 {
				runs := make([]int, 64+(caller+round/8)%64)
				item := func(i, _ int) {
					if runs[i]++; i < 12 {
						testkit.Spin(2 * time.Microsecond)
					}
				}
				parallel.Do(len(runs), item, on, name)
				parallel.For(len(runs), func(lo, hi int) {
					for assert.Less(t, lo, hi); lo < hi; lo++ {
						item(lo, 0)
					}
				}, on, name)
				assert.Equal(t, slices.Repeat([]int{2}, len(runs)), runs)
			}
		})
	}
	wg.Wait()
}

func TestMisuseNamesTheArgument(t *testing.T) {
	never1, never2 := func(int, R) { t.Error("ran") }, func(int, R, R) { t.Error("ran") }
	huge := parallel.N(math.MaxInt / 2)
	for want, fn := range map[string]func(){
		"body is nil":         func() { parallel.For(0, nil) },
		"Inc is 0":            func() { parallel.For2D(parallel.N(0), R{}, never2) },
		"more indices":        func() { parallel.For1D(span(math.MinInt, math.MaxInt, 1), never1) },
		"more than an int":    func() { parallel.For2D(huge, huge, never2) },
		"Grain is 0":          func() { parallel.Grain(0) },
		"Workers is -1":       func() { parallel.Workers(-1) },
		"pool is nil":         func() { parallel.On(nil) },
		"a size of Tile is 0": func() { parallel.Tile(4, 0) },
		"Tile has 1 sizes":    func() { parallel.For2D(huge, parallel.N(1), never2, parallel.Tile(4)) },
		"len(ys) is 1":        func() { parallel.Dot(make([]float32, 1e5), make([]float32, 1)) },
		"op is nil":           func() { parallel.Scan[int](nil, nil, nil) },
	} {
		testkit.Misuse(t, want, fn)
	}
}
