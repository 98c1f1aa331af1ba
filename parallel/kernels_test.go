package parallel_test

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"

	"github.com/spindle/spindle/affinity"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/testkit"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/pool"
	"github.com/spindle/spindle/reduce"
)

func TestChunksAreFixedByNAndK(t *testing.T) {
	for _, workers := range []int{1, 2, 11} {
		testkit.EachMode(t, workers, func(t *testing.T, p *pool.Pool) {
			for _, c := range [][2]int{{-1, 3}, {0, 3}, {2, 5}, {10, 4}, {1003, 40}, {math.MaxInt, 7}} {
				n, k := c[0], max(min(c[0], c[1]), 0)
				for range 4 {
					sizes, starts := make([]int, k), make([]int, k)
					parallel.Chunks(n, c[1], func(chunk, lo, hi int) {
						testkit.Spin(30 * time.Microsecond)
						sizes[chunk], starts[chunk] = sizes[chunk]+hi-lo, lo
					}, parallel.On(p))
					for i, next := 0, 0; i < k; i, next = i+1, next+sizes[i] {
						require.Equal(t, [2]int{next, n/k + min(max(n%k-i, 0), 1)}, [2]int{starts[i], sizes[i]})
					}
				}
			}
		})
	}
	testkit.Misuse(t, "number of chunks is 0", func() { parallel.Chunks(5, 0, func(int, int, int) {}) })
	testkit.Misuse(t, "no Grain", func() { parallel.Chunks(5, 2, func(int, int, int) {}, parallel.Grain(2)) })
}

func TestAChunkKeepsItsCPUWhereverTheCallerIs(t *testing.T) {
	cpus := testkit.NeedPinning(t)
	if len(cpus) < 2 || runtime.GOMAXPROCS(0) < 2 {
		t.Skip("needs two CPUs")
	}
	on := parallel.On(testkit.Pool(t, 2, pool.Pinned(affinity.List(cpus[0].ID, cpus[1].ID))))
	for _, caller := range cpus[:2] {
		affinity.Run(caller.ID, func(error) {
			// A worker that the OS keeps waiting is not free, and then the caller runs every chunk.
			testkit.Until(func() bool {
				var where [4]int
				parallel.Chunks(4, 4, func(chunk, _, _ int) {
					testkit.Spin(200 * time.Microsecond)
					where[chunk] = affinity.Current()
				}, on)
				shared := where != [4]int{caller.ID, caller.ID, caller.ID, caller.ID}
				assert.True(t, !shared || where == [4]int{cpus[0].ID, cpus[0].ID, cpus[1].ID, cpus[1].ID}, where)
				return shared
			})
		})
	}
}

func TestAccumulateRepeatsAndAddsIntoDst(t *testing.T) {
	for _, shape := range [][2]int{{0, 3}, {1, 1}, {5, 0}, {64, 9001}, {20_000, 7}} {
		rows, cols := shape[0], shape[1]
		v := treacherous(rows * cols)
		sums := func(opts ...parallel.Option) []float64 {
			dst := make([]float64, cols)
			parallel.Accumulate(dst, parallel.N(rows), func(acc []float64, x R) {
				assert.True(t, len(acc) == cols && !slices.ContainsFunc(acc, func(e float64) bool { return e != 0 }))
				for i := range x.All() {
					for j := range acc {
						acc[j] += v[i*cols+j]
					}
				}
			}, opts...)
			return dst
		}
		for _, workers := range []int{2, 5, 40} {
			assert.Equal(t, sums(parallel.Workers(1)), sums(parallel.On(testkit.Pool(t, workers)), fresh()))
		}
	}
	for _, opt := range []parallel.Option{fresh(), parallel.Grain(1), parallel.Align(64)} {
		bins := []int{100, 200, 300}
		parallel.Accumulate(bins, span(2999, -1, -1), func(acc []int, x R) {
			for i := range x.All() {
				acc[i%3]++
			}
		}, opt)
		assert.Equal(t, []int{1100, 1200, 1300}, bins)
	}
}

func TestExtremesMatchTheSerialKernels(t *testing.T) {
	on := parallel.On(testkit.Pool(t, 6))
	for _, n := range []int{0, 100, 8193, 24_577, 100_001} {
		v := treacherous(n)
		for range 2 {
			assert.Equal(t,
				fmt.Sprint(reduce.MinSlice(v), reduce.MaxSlice(v), reduce.ArgMinSlice(v), reduce.ArgMaxSlice(v)),
				fmt.Sprint(parallel.Min(v, on, fresh()), parallel.Max(v, on, fresh()), parallel.ArgMin(v, on, fresh()), parallel.ArgMax(v, on, fresh())))
			v = append(v[:n/2], math.NaN(), math.NaN())[:max(n, n/2+2)]
		}
	}
}

func TestFilterKeepsOrderAndAsksOnce(t *testing.T) {
	on := parallel.On(testkit.Pool(t, 5))
	for _, oneIn := range []uint64{2, 150} { // So many are dropped.
		eachPattern(t, func(t *testing.T, src []uint64) {
			var calls atomic.Int64
			keep := func(v uint64) bool { calls.Inc(); return v%oneIn != 1 }
			want := slices.DeleteFunc(slices.Clone(src), func(v uint64) bool { return v%oneIn == 1 })
			require.True(t, slices.Equal(append([]uint64{9}, want...), parallel.Filter([]uint64{9}, src, keep, on)))
			require.Equal(t, int64(len(src)), calls.Load())
			for _, kept := range []int{0, len(src) / 4} {
				inPlace := slices.Clone(src)
				require.True(t, slices.Equal(want, parallel.Filter(inPlace[:kept], inPlace, keep, on)[kept:]))
			}
		})
	}
}

func countLeaves(n int, leaf func()) int {
	if n <= 1 {
		leaf()
		return n
	}
	var a, b, c int
	parallel.Invoke(
		func() { a = countLeaves(n/3, leaf) },
		func() { b = countLeaves(n/2-n/3, leaf) },
		func() { c = countLeaves(n-n/2, leaf) })
	return a + b + c
}

func TestInvokeNestsToAnyDepth(t *testing.T) {
	deep := 20_000
	if !host.QuickIDs { // Finding out which goroutine is calling then walks its stack.
		deep = 200
	}
	parallel.Invoke()
	testkit.Misuse(t, "a function is nil", func() { parallel.Invoke(func() { t.Error("ran") }, nil) })
	for _, workers := range []int{1, 2, 9} {
		parallel.Do(2, func(int, int) {
			assert.Equal(t, 5003, countLeaves(5003, runtime.Gosched))
			assert.Equal(t, 30, countLeaves(30, func() { parallel.Do(2, func(int, int) { countLeaves(9, runtime.Gosched) }) }))
			var descend func(depth int)
			var sides atomic.Int32
			descend = func(depth int) {
				if depth > 0 {
					parallel.Invoke(func() { descend(depth - 1) }, func() { sides.Inc() })
				}
			}
			descend(deep)
			assert.Equal(t, deep, int(sides.Load()))
		}, parallel.On(testkit.Pool(t, workers)))
	}
}

func TestInvokeUsesEveryWorker(t *testing.T) {
	parallel.Do(1, func(int, int) {
		meet := testkit.Barrier(4)
		parallel.Invoke(func() { parallel.Invoke(meet, meet) }, meet, meet)
	}, parallel.On(testkit.Pool(t, 4)))
}

func TestAPanicInInvokeReachesOnlyItsOwnCaller(t *testing.T) {
	var ran atomic.Int32
	work := func() { time.Sleep(200 * time.Microsecond); ran.Inc() }
	guarded := func() {
		failure := testkit.Recovered(func() { parallel.Invoke(work, func() { panic("first") }, work, func() { panic("second") }) })
		assert.Equal(t, "first", failure.(*pool.Panic).Value)
	}
	parallel.Do(1, func(int, int) { parallel.Invoke(guarded, guarded, work) }, parallel.On(testkit.Pool(t, 4)))
	assert.Equal(t, int32(5), ran.Load())
	assert.True(t, testkit.Exits(func() { parallel.Invoke(work, func() { parallel.Invoke(work, runtime.Goexit) }) }))
}

func TestKernelsAllocateNothing(t *testing.T) {
	v, out, all := treacherous(20_000), make([]float64, 20_000), parallel.N(100)
	chunk, add := func(int, int, int) {}, func(acc []float64, _ R) { acc[0]++ }
	cell, positive := func(int, R, R) float64 { return 1 }, func(x float64) bool { return x > 0 }
	for name, fn := range map[string]func(){
		"Chunks":     func() { parallel.Chunks(100, 4, chunk) },
		"Accumulate": func() { parallel.Accumulate(out[:64], all, add) },
		"Reduce2D":   func() { parallel.Reduce2D(all, all, reduce.Sum[float64](), cell) },
		"Max":        func() { parallel.Max(v) },
		"ArgMin":     func() { parallel.ArgMin(v) },
		"Filter":     func() { parallel.Filter(out[:0], v, positive) },
	} {
		testkit.NoAllocs(t, name, fn)
	}
}
