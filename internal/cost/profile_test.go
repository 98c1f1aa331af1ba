package cost

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAnyProfileIsCutInOrderFromEndToEnd(t *testing.T) {
	positive := rapid.Custom(func(t *rapid.T) float64 { return math.Exp2(rapid.Float64Range(0, 62).Draw(t, "bits")) })
	stretches := rapid.Custom(func(t *rapid.T) stretch { return stretch{positive.Draw(t, "length"), positive.Draw(t, "cost")} })
	rapid.Check(t, func(t *rapid.T) {
		units, parts := rapid.IntRange(1, math.MaxInt).Draw(t, "units"), rapid.IntRange(1, 300).Draw(t, "parts")
		bounds := profile(rapid.SliceOfN(stretches, 1, 300).Draw(t, "profile")).cut(nil, units, parts)
		require.Len(t, bounds, parts+1)
		require.True(t, bounds[0] == 0 && bounds[parts] == units && slices.IsSorted(bounds), bounds)
	})
}

func TestCutsFollowTheCost(t *testing.T) {
	assert.Equal(t, []int{0, 25, 50, 75, 100}, profile{{1, 1}}.cut(nil, 100, 4))
	assert.Equal(t, []int{0, 20, 60, 200}, profile{{10, 5}, {20, 5}, {70, 5}}.cut(nil, 200, 3))
	assert.Equal(t, []int{0, 11, 10_010}, profile{{10, 10}, {10_000, 12}}.cut(nil, 10_010, 2), "the heavy units end just inside the second")
}
