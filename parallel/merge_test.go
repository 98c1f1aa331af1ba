package parallel_test

import (
	"container/list"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/spindle/spindle/internal/testkit"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/pool"
	"github.com/spindle/spindle/reduce"
)

// scramble is neither associative nor commutative, so its result shows the whole tree.
func scramble(a, b uint64) uint64 { return (a*0x9e3779b97f4a7c15)>>3 ^ b*31 }

func TestBlocksAreCombinedAsTreeWould(t *testing.T) {
	plain := reduce.New(0, scramble)
	boxed := reduce.New(nil, func(a, b []uint64) []uint64 { return []uint64{scramble(a[0], b[0])} })
	for _, workers := range []int{1, 3, 70} {
		on := parallel.On(testkit.Pool(t, workers))
		for _, blocks := range []int{1, 2, 7, 64, 511, 513, 1029} {
			parts := make([]uint64, blocks)
			for i := range parts {
				parts[i] = uint64(i + 1)
			}
			leaf := func(_ int, x R) uint64 {
				if x.Start%8 == 0 {
					time.Sleep(20 * time.Microsecond)
				}
				return uint64(x.Start + 1)
			}
			want, all := reduce.Tree(plain, parts), parallel.N(blocks)
			assert.Equal(t, want, parallel.Reduce(all, plain, leaf, on, parallel.Grain(1), fresh()))
			assert.Equal(t, want, parallel.Reduce(all, boxed, func(w int, x R) []uint64 { return []uint64{leaf(w, x)} }, on, parallel.Grain(1), fresh())[0])
		}
	}
}

func TestFewResultsAreAliveAtOnce(t *testing.T) {
	const workers = 4
	var alive testkit.Peak
	op := reduce.New(nil, func(a, _ []int) []int { alive.Add(-1); return a })
	parallel.Reduce(parallel.N(1_000_000), op, func(int, R) []int { alive.Add(1); return nil }, parallel.On(testkit.Pool(t, workers)))
	assert.Less(t, alive.Most, int64(30*workers))
}

func TestHeavyRowsUseAWideMachine(t *testing.T) {
	for rows, want := range map[int]int{40: 40, 256: 64, 4096: 256} {
		var blocks testkit.Peak
		parallel.ReduceFloat64(parallel.N(rows), func(int, R) float64 { blocks.Add(1); return 0 })
		assert.GreaterOrEqual(t, blocks.Most, int64(want))
	}
}

func TestBoxesAreReducedInTheOrderOfTheirCells(t *testing.T) {
	pools := rapid.SampledFrom([]*pool.Pool{testkit.Pool(t, 1), testkit.Pool(t, 5), testkit.Pool(t, 24)})
	join := reduce.New(nil, func(a, b [][3]int) [][3]int { return append(a, b...) })
	rapid.Check(t, func(t *rapid.T) {
		axis := func(most int) R {
			start, inc := rapid.IntRange(-9, 9).Draw(t, "start"), rapid.SampledFrom([]int{1, 3, -2}).Draw(t, "inc")
			return span(start, start+inc*rapid.IntRange(0, most).Draw(t, "length"), inc)
		}
		cells := func(_ int, x, y, z R) (all [][3]int) {
			for i := range x.All() {
				for j := range y.All() {
					for k := range z.All() {
						all = append(all, [3]int{i, j, k})
					}
				}
			}
			return all
		}
		x, y, z, one := axis(6), axis(20), axis(40), parallel.N(1)
		op := rapid.SampledFrom([]reduce.Op[[][3]int]{join, reduce.Exact(join)}).Draw(t, "op")
		opts := []parallel.Option{parallel.On(pools.Draw(t, "pool")), rapid.SampledFrom([]parallel.Option{
			fresh(), parallel.Grain(5), parallel.Grain(100), parallel.Align(4),
		}).Draw(t, "option")}
		require.Equal(t, cells(0, x, y, z), parallel.Reduce3D(x, y, z, op, cells, opts...))
		require.Equal(t, cells(0, one, y, z), parallel.Reduce2D(y, z, op, func(w int, y, z R) [][3]int { return cells(w, one, y, z) }, opts...))
		require.Equal(t, cells(0, one, one, z), parallel.Reduce(z, op, func(w int, z R) [][3]int { return cells(w, one, one, z) }, opts...))
	})
}

func TestBoxesAreFixedAndPlentyInAnyShape(t *testing.T) {
	names := reduce.New(nil, func(a, b []string) []string { return append(a, b...) })
	for _, shape := range [][3]int{{1, 1, 5000}, {5000, 1, 1}, {1, 2, 3000}, {3, 50, 41}, {70, 70, 70}} {
		boxes := func(workers int) []string {
			return parallel.Reduce3D(parallel.N(shape[0]), parallel.N(shape[1]), parallel.N(shape[2]), names,
				func(_ int, x, y, z R) []string { return []string{fmt.Sprint(x, y, z)} }, parallel.On(testkit.Pool(t, workers)))
		}
		assert.GreaterOrEqual(t, len(boxes(1)), 256, shape)
		assert.Equal(t, boxes(1), boxes(9), shape)
	}
}

func TestAnExactOperatorIsCutLikeALoop(t *testing.T) {
	on := parallel.On(testkit.Pool(t, 2))
	one := func(int, R) int64 { return 1 }
	assert.LessOrEqual(t, parallel.ReduceInt64(parallel.N(1e6), one, on), int64(2*97))
	assert.Equal(t, int64(1000), parallel.ReduceInt64(parallel.N(1e6), one, on, parallel.Grain(1000)))
}

func TestOperatorsMayChangeTheirLeftArgument(t *testing.T) {
	type tally struct {
		total *big.Int
		bins  []int
		seen  map[int][]int
	}
	zero := tally{new(big.Int), make([]int, 2), map[int][]int{0: {0}}}
	op := reduce.New(zero, func(a, b tally) tally {
		a.total.Add(a.total, b.total)
		a.bins[1] += b.bins[1]
		a.seen[0][0] += b.seen[0][0]
		return a
	})
	of := func(n int) tally { return tally{big.NewInt(int64(n)), []int{0, n}, map[int][]int{0: {n}}} }
	ones, running := make([]tally, 40), make([]tally, 40)
	for i := range ones {
		ones[i] = of(1)
	}
	for _, opt := range []parallel.Option{fresh(), parallel.Grain(3)} {
		assert.Equal(t, of(40), reduce.Fold(op, ones))
		assert.Equal(t, of(40), parallel.Reduce(parallel.N(40), op, func(_ int, x R) tally { return reduce.Fold(op, ones[x.Start:x.Stop]) }, opt))
		parallel.Scan(running, ones, op, opt)
		for i := range running {
			require.Equal(t, of(i+1), running[i])
			require.Equal(t, of(1), ones[i])
		}
	}
	assert.Equal(t, of(0), op.Identity())
	assert.Equal(t, of(0), zero)
}

func TestRunningSumsNeverFall(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	for _, op := range []reduce.Op[float32]{reduce.Sum[float32](), reduce.New(0, func(a, b float32) float32 { return a + b })} {
		for _, n := range []int{1001, 50_000, 300_007} {
			weights, upTo, before := make([]float32, n), make([]float32, n), make([]float32, n)
			for i := range weights {
				weights[i] = rng.Float32() * float32(rng.IntN(4)/3)
			}
			parallel.Scan(upTo, weights, op)
			parallel.ScanExclusive(before, weights, op)
			require.True(t, slices.IsSorted(upTo))
			require.True(t, slices.Equal(upTo[:n-1], before[1:]))
			for i, w := range weights {
				require.False(t, w == 0 && upTo[i] != before[i], "the weight at %d is 0, but has a share", i)
			}
		}
	}
}

func TestANaNResultHasTheSameBitsOnAnyWorkers(t *testing.T) {
	body := func(_ int, x R) float64 { return math.Float64frombits(0xfff8<<48 | uint64(x.Start)) }
	for _, op := range []reduce.Op[float64]{reduce.Sum[float64](), reduce.Min[float64]()} {
		for _, workers := range []int{1, 3} {
			got := parallel.Reduce(parallel.N(1<<22), op, body, parallel.On(testkit.Pool(t, workers)), fresh())
			assert.Equal(t, math.Float64bits(math.NaN()), math.Float64bits(got))
		}
	}
}

func TestCopiesOfAnIdentityAreWhole(t *testing.T) {
	address := netip.MustParseAddr("0.0.0.0")
	assert.Zero(t, address.Compare(reduce.New(address, func(a, _ netip.Addr) netip.Addr { return a }).Identity()))
	one, join := list.New(), reduce.New(list.New(), func(a, b *list.List) *list.List { a.PushBackList(b); return a })
	one.PushBack(7)
	both := reduce.Fold(join, []*list.List{one, one})
	assert.Equal(t, []int{2, 7, 7}, []int{both.Len(), both.Front().Value.(int), both.Back().Value.(int)})
}
