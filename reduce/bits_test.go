package reduce

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// eachKernel runs a test with every kernel that the processor has, and with the portable code.
func eachKernel(t *testing.T, test func(t *testing.T)) {
	defer func(v, a bool) { vectors, avx512 = v, a }(vectors, avx512)
	if vectors && avx512 {
		t.Run("avx512", test)
	}
	if avx512 = false; vectors {
		t.Run("avx2 or neon", test)
	}
	vectors = false
	t.Run("portable", test)
}

// wild returns values of many magnitudes, made with integers alone so that they are the same everywhere.
func wild[T Float](n int, seed uint64) []T {
	source, xs := rand.NewPCG(seed, 1), make([]T, n)
	for i := range xs {
		r := source.Uint64()
		xs[i] = T(math.Ldexp(float64(int64(r)>>11), int(r%40)-70))
	}
	return xs
}

// fingerprints sums up each function's results, at every short length and at some long ones.
func fingerprints[T Float]() (sums [6]uint32) {
	xs, ys := wild[T](20_000, 1), wild[T](20_000, 2)
	xs[19_000], xs[19_500], ys[19_600] = T(math.Inf(1)), T(math.Inf(-1)), T(math.NaN())
	lengths := []int{Leaf - 1, Leaf, Leaf + 1, 5000, 19_100, 19_900}
	for n := range 300 {
		lengths = append(lengths, n)
	}
	for _, n := range lengths {
		x, y := xs[n%7:][:n], ys[n%5:][:n]
		for i, result := range []T{SumSlice(x), DotSlices(x, y), MinSlice(y), MaxSlice(y), T(ArgMinSlice(y)), T(ArgMaxSlice(x))} {
			sums[i] = crc32.Update(sums[i], crc32.IEEETable, binary.LittleEndian.AppendUint64(nil, math.Float64bits(float64(result))))
		}
	}
	return sums
}

func TestTheSameBitsOnEveryArchitecture(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		assert.Equal(t, [6]uint32{0xece97d88, 0xfb8cb7c6, 0x9600b78c, 0x73c736f8, 0xec87d2e7, 0xa1543986}, fingerprints[float32]())
		assert.Equal(t, [6]uint32{0x3da75f3b, 0xfffa2818, 0x337fb665, 0x7c091e07, 0xec87d2e7, 0xa1543986}, fingerprints[float64]())
	})
}

func checkExtremes[T Number](t *testing.T, values []T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for round := range 600 {
		xs := make([]T, rng.IntN(1<<rng.IntN(14)))
		common := values[rng.IntN(len(values))]
		for i := range xs {
			xs[i] = common
		}
		items := make([]Indexed[T], len(xs))
		for range min(len(xs), round%5) {
			xs[rng.IntN(len(xs))] = values[rng.IntN(len(values))]
		}
		for i, x := range xs {
			items[i] = Indexed[T]{i, x}
		}
		same := func(want, got T) bool {
			w, g := float64(want), float64(got)
			return want == got && math.Signbit(w) == math.Signbit(g) || math.IsNaN(w) && math.IsNaN(g)
		}
		require.True(t, same(Fold(New(Min[T]().Identity(), Min[T]().Combine), xs), MinSlice(xs)), slices.Compact(slices.Clone(xs)))
		require.True(t, same(Fold(New(Max[T]().Identity(), Max[T]().Combine), xs), MaxSlice(xs)), slices.Compact(slices.Clone(xs)))
		require.Equal(t, Fold(ArgMin[T](), items).Index, ArgMinSlice(xs))
		require.Equal(t, Fold(ArgMax[T](), items).Index, ArgMaxSlice(xs))
	}
}

func TestExtremesFollowTheOperators(t *testing.T) {
	doubles := []float64{0, math.Copysign(0, -1), 1, -1, 2.5, math.Inf(1), math.Inf(-1), math.NaN(), -math.NaN()}
	var singles []float32
	for _, x := range doubles {
		singles = append(singles, float32(x))
	}
	eachKernel(t, func(t *testing.T) {
		checkExtremes(t, doubles)
		checkExtremes(t, singles)
	})
	checkExtremes(t, []int8{-128, -1, 0, 127})
	checkExtremes(t, []uint64{0, 1, math.MaxUint64})
}
