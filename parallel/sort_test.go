package parallel_test

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/testkit"
	"github.com/spindle/spindle/parallel"
)

// patterns give the bits of the i-th of n values.
var patterns = map[string]func(i, n int, random uint64) uint64{
	"random":     func(_, _ int, r uint64) uint64 { return r },
	"sorted":     func(i, _ int, _ uint64) uint64 { return uint64(i) },
	"reversed":   func(i, n int, _ uint64) uint64 { return uint64(n-i) / 2 },
	"equal":      func(int, int, uint64) uint64 { return 7 },
	"few":        func(_, _ int, r uint64) uint64 { return r % 3 << 62 >> (r >> 63 * 62) },
	"organ pipe": func(i, n int, _ uint64) uint64 { return uint64(min(i, n-i)) },
	"all scales": func(_, _ int, r uint64) uint64 { return r >> (r % 64) },
	"outliers":   func(i, _ int, r uint64) uint64 { return r%50 | uint64(1)<<i },
}

func eachPattern(t *testing.T, test func(t *testing.T, values []uint64)) {
	for name, pattern := range patterns {
		t.Run(name, func(t *testing.T) {
			for _, n := range []int{0, 1, 7, 257, 3001, 8192, 30_011} {
				if testing.Short() && n > 10_000 {
					continue
				}
				rng, values := rand.New(rand.NewPCG(11, uint64(n))), make([]uint64, n)
				for i := range values {
					values[i] = pattern(i, n, rng.Uint64())
				}
				test(t, values)
			}
		})
	}
}

func checkSort[E cmp.Ordered](t *testing.T, values []uint64, convert func(uint64) E, on parallel.Option) {
	got := make([]E, len(values))
	for i, v := range values {
		got[i] = convert(v)
	}
	want := slices.Sorted(slices.Values(got))
	parallel.Sort(got, on)
	require.Zero(t, slices.Compare(want, got), "%T of %d", got, len(got))
}

func TestSortMatchesSlices(t *testing.T) {
	type metres float64
	on := parallel.On(testkit.Pool(t, 5))
	special := []float64{math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1)}
	eachPattern(t, func(t *testing.T, values []uint64) {
		checkSort(t, values, func(v uint64) uint64 { return v }, on)
		checkSort(t, values, func(v uint64) int { return int(v) }, on)
		checkSort(t, values, func(v uint64) int16 { return int16(v) }, on)
		checkSort(t, values, func(v uint64) uint8 { return uint8(v) }, on)
		checkSort(t, values, func(v uint64) float32 { return math.Float32frombits(uint32(v)) }, on)
		checkSort(t, values[:len(values)/8], func(v uint64) string { return fmt.Sprint(v) }, on)
		checkSort(t, values, func(v uint64) metres {
			if v%64 < 6 {
				return metres(special[v%64])
			}
			return metres(math.Float64frombits(v))
		}, on)
	})
}

func TestSortFuncIsStableAndComparesLittle(t *testing.T) {
	type record struct {
		key uint64
		at  int
	}
	on := parallel.On(testkit.Pool(t, 5))
	eachPattern(t, func(t *testing.T, values []uint64) {
		got := make([]record, len(values))
		for i, v := range values {
			got[i] = record{v % 1021, i}
		}
		want := slices.SortedFunc(slices.Values(got), func(a, b record) int { return cmp.Or(cmp.Compare(a.key, b.key), a.at-b.at) })
		var comparisons atomic.Int64
		parallel.SortFunc(got, func(a, b record) int { comparisons.Inc(); return cmp.Compare(a.key, b.key) }, on)
		require.True(t, slices.Equal(want, got))
		assert.LessOrEqual(t, int(comparisons.Load()), len(got)*(2+bits.Len(uint(len(got)))))
	})
}

func TestSortFuncLosesNothingToABadComparison(t *testing.T) {
	on, want := parallel.On(testkit.Pool(t, 4)), rand.New(rand.NewPCG(1, 2)).Perm(20_000)
	for _, panicAt := range []int64{0, 5, 100_000, 250_000} {
		got := slices.Clone(want)
		var calls atomic.Int64
		testkit.Recovered(func() {
			parallel.SortFunc(got, func(a, b int) int {
				if calls.Inc() == panicAt {
					panic("cmp")
				}
				return (a*31+b*17)%5 - 2
			}, on)
		})
		require.True(t, slices.Equal(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))))
	}
}
