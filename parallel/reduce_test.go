package parallel_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle/spindle/internal/testkit"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/pool"
	"github.com/spindle/spindle/reduce"
)

// treacherous returns values whose sum depends on the order of addition.
func treacherous(n int) []float64 {
	rng, v := rand.New(rand.NewPCG(5, uint64(n))), make([]float64, n)
	for i := range v {
		v[i] = []float64{1e16, -1e16, 1, rng.Float64()}[rng.IntN(4)]
	}
	return v
}

func TestSameBitsOnAnyWorkersNestedAndBusy(t *testing.T) {
	for _, n := range []int{1, 37, 20_001, 100_003} {
		v := treacherous(n)
		results := func(opts ...parallel.Option) (bits [4]uint64) {
			scanned := make([]float64, n)
			parallel.Scan(scanned, v, reduce.Sum[float64](), opts...)
			for _, x := range scanned {
				bits[0] = 31*bits[0] + math.Float64bits(x)
			}
			bits[1] = math.Float64bits(parallel.ReduceFloat64(parallel.N(n), func(_ int, x R) (sum float64) {
				for i := range x.All() {
					sum += v[i]
				}
				return sum
			}, opts...))
			bits[2], bits[3] = math.Float64bits(parallel.Sum(v, opts...)), math.Float64bits(parallel.Dot(v, v, opts...))
			return bits
		}
		want := results(parallel.Workers(1))
		assert.Equal(t, math.Float64bits(reduce.SumSlice(v)), want[2])
		assert.Equal(t, math.Float64bits(reduce.DotSlices(v, v)), want[3])
		assert.Equal(t, want[2], results(parallel.Grain(5000))[2])
		for _, workers := range []int{1, 2, 3, 7, 16, 64} {
			on := parallel.On(testkit.Pool(t, workers))
			assert.Equal(t, want, results(on, fresh()))
			parallel.Do(3, func(int, int) { assert.Equal(t, want, results(on)) }, on)
		}
	}
}

func TestConcurrentCallersShareNothing(t *testing.T) {
	testkit.EachMode(t, 8, func(t *testing.T, p *pool.Pool) {
		var wg sync.WaitGroup
		for caller := range 64 {
			wg.Go(func() {
				n := 1000 + 97*caller
				for range 10 {
					assert.Equal(t, int64(caller)*int64(n*(n-1)/2), parallel.ReduceInt64(parallel.N(n), func(_ int, x R) (sum int64) {
						for i := range x.All() {
							sum += int64(caller * i)
						}
						return sum
					}, parallel.On(p)))
				}
			})
		}
		wg.Wait()
	})
}

func TestOrderAndIdentity(t *testing.T) {
	on := parallel.On(testkit.Pool(t, 5))
	concat := reduce.New("", func(a, b string) string { return a + b })
	spell := func(_ int, x R) (s string) {
		for i := range x.All() {
			s += strconv.Itoa(i) + ","
		}
		return s
	}
	for _, x := range []R{span(900, -7, -3), span(0, 1, 1), span(0, 0, 1)} {
		assert.Equal(t, spell(0, x), parallel.Reduce(x, concat, spell, on, fresh()))
	}
	assert.Equal(t, -10, parallel.Reduce(span(-10, -999, -1), reduce.Max[int](), func(_ int, x R) int { return x.Start }, on))
	assert.Equal(t, 1, parallel.Reduce(parallel.N(0), reduce.Product[int](), func(int, R) int { return 0 }, on))
}

func TestThirtyMillionTenths(t *testing.T) {
	assert.InEpsilon(t, 3e6, parallel.Sum(slices.Repeat([]float32{0.1}, 30_000_000)), 1e-6)
}

func TestScanMatchesSerial(t *testing.T) {
	// Composing affine maps is associative but not commutative.
	type affine struct{ a, b uint32 }
	compose := reduce.New(affine{1, 0}, func(f, g affine) affine { return affine{f.a * g.a, f.b*g.a + g.b} })
	on, rng := parallel.On(testkit.Pool(t, 6)), rand.New(rand.NewPCG(7, 8))
	for _, n := range []int{0, 1, 2, 33, 8191, 8192, 30_001} {
		src, want := make([]affine, n), []affine{compose.Identity()}
		for i := range src {
			src[i] = affine{rng.Uint32() | 1, rng.Uint32()}
			want = append(want, compose.Combine(want[i], src[i]))
		}
		for _, opt := range []parallel.Option{fresh(), parallel.Grain(3)} {
			apart, inPlace := make([]affine, n), slices.Clone(src)
			parallel.Scan(apart, src, compose, on, opt)
			parallel.ScanExclusive(inPlace, inPlace, compose, on, opt)
			require.Equal(t, want[1:], apart)
			require.Equal(t, want[:n], inPlace)
		}
	}
	v := make([]int, 10)
	testkit.Misuse(t, "overlaps", func() { parallel.Scan(v[1:], v[:9], reduce.Sum[int]()) })
	testkit.Misuse(t, "len(dst) is 9", func() { parallel.Scan(v[1:], v, reduce.Sum[int]()) })
}

func TestRunningExtremesMatchSerial(t *testing.T) {
	on, rng := parallel.On(testkit.Pool(t, 6)), rand.New(rand.NewPCG(9, 10))
	for sign, op := range map[float32]reduce.Op[float32]{1: reduce.Min[float32](), -1: reduce.Max[float32]()} {
		for _, n := range []int{0, 5, 30_001} {
			src, want := make([]float32, n), []float32{op.Identity()}
			for i := range src {
				src[i] = sign * (float32(n-i) + 3000*rng.Float32()) // 0 beats them all, and must not be taken for the identity.
				want = append(want, op.Combine(want[i], src[i]))
			}
			apart, inPlace := make([]float32, n), slices.Clone(src)
			parallel.Scan(apart, src, op, on, fresh())
			parallel.ScanExclusive(inPlace, inPlace, op, on, fresh())
			require.Equal(t, want[1:], apart)
			require.Equal(t, want[:n], inPlace)
			require.Equal(t, want[n], reduce.Fold(op, src))
		}
	}
}

func TestScratchWhenNestedAndConcurrent(t *testing.T) {
	on := parallel.On(testkit.Pool(t, 70))
	scratch := parallel.Scratch[int]{Prepare: func(n *int) { *n = 0 }}
	var leaves func(depth int) int
	leaves = func(depth int) (total int) {
		if depth == 0 {
			return 1
		}
		lease := scratch.Lease()
		defer lease.Release()
		parallel.For1D(parallel.N(70), func(worker int, x R) {
			for range x.All() {
				*lease.Get(worker) += leaves(depth - 1)
			}
		}, on)
		for n := range lease.All() {
			total += *n
		}
		return total
	}
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() { assert.Equal(t, 4900, leaves(2)) })
	}
	wg.Wait()
	lease := scratch.Lease()
	assert.Empty(t, slices.Collect(lease.All()))
	lease.Release()
	testkit.Misuse(t, "was released", func() { lease.Get(0) })
	testkit.Misuse(t, "released twice", lease.Release)
}

func TestScratchLetsGoOfABurstOfLeases(t *testing.T) {
	var scratch parallel.Scratch[*[1 << 16]byte]
	testkit.Collected(func(buffer *[1 << 16]byte) {
		first, second := scratch.Lease(), scratch.Lease()
		*first.Get(0), *second.Get(0) = new([1 << 16]byte), buffer
		first.Release()
		second.Release()
	})
	assert.NotNil(t, *scratch.Lease().Get(0))
}
