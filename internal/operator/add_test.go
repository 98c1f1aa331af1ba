package operator_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/spindle/spindle/internal/operator"
)

func TestAddIntoMatchesAPlainLoop(t *testing.T) {
	type celsius float32
	t.Run("int8", addsLikeALoop[int8])
	t.Run("uint16", addsLikeALoop[uint16])
	t.Run("int32", addsLikeALoop[int32])
	t.Run("uint64", addsLikeALoop[uint64])
	t.Run("int", addsLikeALoop[int])
	t.Run("float32", addsLikeALoop[celsius])
	t.Run("float64", addsLikeALoop[float64])
}

func addsLikeALoop[T operator.Number](t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(n int) []T {
		v := make([]T, n)
		for i := range v {
			v[i] = T(random.Uint64()) // The integers carry, and overflow.
		}
		return v
	}
	for _, n := range []int{0, 1, 7, 8, 9, 15, 16, 31, 63, 64, 65, 129, 1000, 70_001} {
		const margin = 3 // It leaves the vectors unaligned, and shows a write beyond the ends.
		sums, xs := draw(n+2*margin), draw(n + 1)[1:]
		want, kept := slices.Clone(sums), slices.Clone(xs)
		for i, x := range xs {
			want[margin+i] += x
		}
		operator.AddInto(sums[margin:], xs)
		require.True(t, slices.Equal(want, sums), "the sums of %d", n)
		require.True(t, slices.Equal(kept, xs), "the terms of %d", n)
	}
}
