package reduce

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func checkKernels[T Float](t *testing.T, epsilon float64) {
	rng := rand.New(rand.NewPCG(1, 2))
	xs, ys := make([]T, 3*Leaf), make([]T, 3*Leaf)
	for i := range xs {
		xs[i], ys[i] = T(rng.NormFloat64()), T(rng.NormFloat64())
	}
	lengths := []int{Leaf - 1, Leaf, Leaf + 1, 2*Leaf + 33}
	for n := range 140 {
		lengths = append(lengths, n)
	}
	for _, n := range lengths {
		for offset := range 9 {
			x, y := xs[offset:][:n], ys[2*offset:][:n]
			sum, dot, scale := new(big.Float).SetPrec(300), new(big.Float).SetPrec(300), 0.0
			for i := range x {
				term := big.NewFloat(float64(x[i])).SetPrec(300)
				sum.Add(sum, term)
				dot.Add(dot, term.Mul(term, big.NewFloat(float64(y[i]))))
				scale += math.Abs(float64(x[i])) * (1 + math.Abs(float64(y[i])))
			}
			wantSum, _ := sum.Float64()
			wantDot, _ := dot.Float64()
			require.InDelta(t, wantSum, float64(SumSlice(x)), 4*epsilon*scale, "n=%d", n)
			require.InDelta(t, wantDot, float64(DotSlices(x, y)), 4*epsilon*scale, "n=%d", n)
			if n <= Leaf {
				require.Equal(t, portableSum(x, nil), SumSlice(x), "n=%d", n)
				require.Equal(t, portableSum(x, y), DotSlices(x, y), "n=%d", n)
			}
		}
	}
}

func TestKernelsAtEveryLengthAndAlignment(t *testing.T) {
	type celsius float32
	checkKernels[float32](t, 0x1p-24)
	checkKernels[celsius](t, 0x1p-24)
	checkKernels[float64](t, 0x1p-53)
}

func TestIdentities(t *testing.T) {
	assert.Equal(t, int8(127), Min[int8]().Identity())
	assert.Equal(t, int64(math.MinInt64), Max[int64]().Identity())
	assert.Equal(t, uint16(65535), Min[uint16]().Identity())
	assert.Zero(t, Max[uint]().Identity())
	assert.True(t, math.IsInf(float64(Max[float32]().Identity()), -1))
	assert.Equal(t, -2, Fold(Max[int](), []int{-5, -2, -9}))
	assert.Equal(t, 24, Fold(Product[int](), []int{2, 3, 4}))
	assert.Equal(t, 1, Tree(Product[int](), nil))
}

func TestNaNAndTies(t *testing.T) {
	nan := math.NaN()
	assert.True(t, math.IsNaN(Fold(Min[float64](), []float64{1, nan, 0})))
	assert.True(t, math.IsNaN(Fold(Max[float64](), []float64{1, nan, 2})))
	for _, c := range []struct {
		values          []float64
		lowest, highest int
	}{{nil, -1, -1}, {[]float64{3, 1, 1, 3}, 1, 0}, {[]float64{1, nan, 0, nan, 5}, 1, 1}, {[]float64{math.Inf(1)}, 0, 0}} {
		var items []Indexed[float64]
		for i, v := range c.values {
			items = append(items, Indexed[float64]{i, v})
		}
		assert.Equal(t, c.lowest, Fold(ArgMin[float64](), items).Index)
		assert.Equal(t, c.highest, Tree(ArgMax[float64](), items).Index)
	}
}

func TestTreeShape(t *testing.T) {
	group := New("", func(a, b string) string { return "(" + a + b + ")" })
	assert.Equal(t, "(((ab)(cd))((ef)g))", Tree(group, strings.Split("abcdefg", "")))
}

func TestBlockSizeBounds(t *testing.T) {
	for n := 4096; n < 1<<21; n += 1 + n/100 {
		assert.GreaterOrEqual(t, n/BlockSize(n, 0), 256)
	}
	assert.Equal(t, 976, 1_000_000/BlockSize(1_000_000, 0))
	for _, n := range []int{1, 2, 15, 16, 100, 127, 256, 4095, 4097, 1 << 30, math.MaxInt} {
		for _, grain := range []int{0, 1, 7, math.MaxInt} {
			size := BlockSize(n, grain)
			assert.GreaterOrEqual(t, size, max(grain, 1))
			assert.LessOrEqual(t, n/size, MaxBlocks)
		}
		assert.GreaterOrEqual(t, n/BlockSize(n, 0), min(n, 64))
	}
}

func TestScanOfSumsMatchesTheGeneralLoop(t *testing.T) {
	add := New(0, func(a, b int) int { return a + b })
	for n := range 8 {
		for _, inclusive := range []bool{false, true} {
			got := rand.New(rand.NewPCG(3, 4)).Perm(n)
			want := slices.Clone(got)
			Scan(got, got, Sum[int](), 10, inclusive)
			Scan(want, want, add, 10, inclusive)
			assert.Equal(t, want, got)
		}
	}
}

func ExampleNew() {
	concat := New("", func(a, b string) string { return a + b })
	fmt.Println(Fold(concat, []string{"or", "d", "er"}))
	// Output: order
}
