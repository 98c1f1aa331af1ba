package callable_test

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/spindle/spindle/callable"
	"github.com/spindle/spindle/internal/testkit"
)

func TestRangeMatchesExactArithmetic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		near := rapid.OneOf(rapid.IntRange(-50, 50), rapid.IntRange(math.MinInt, math.MinInt+50), rapid.IntRange(math.MaxInt-50, math.MaxInt))
		r := callable.Range{Start: near.Draw(t, "start"), Stop: near.Draw(t, "stop"), Inc: near.Filter(func(i int) bool { return i != 0 }).Draw(t, "inc")}
		const most = 200
		var want, got []int
		stop, inc := big.NewInt(int64(r.Stop)), big.NewInt(int64(r.Inc))
		for i := big.NewInt(int64(r.Start)); i.Cmp(stop) == -inc.Sign() && len(want) < most; i.Add(i, inc) {
			want = append(want, int(i.Int64()))
		}
		for i := range r.All() {
			if got = append(got, i); len(got) == most {
				break
			}
		}
		require.Equal(t, want, got)
		if len(want) < most {
			require.Len(t, want, r.Len())
		}
		if len(want) > 0 {
			lo := rapid.IntRange(0, len(want)-1).Draw(t, "lo")
			hi := rapid.IntRange(lo+1, len(want)).Draw(t, "hi")
			require.Equal(t, want[lo:hi], slices.Collect(r.Slice(lo, hi).All()))
		}
	})
}

func TestRangeMisuse(t *testing.T) {
	testkit.Misuse(t, "Inc is 0", func() { callable.Range{Stop: 1}.Len() })
	testkit.Misuse(t, "Inc is 0", func() { _ = slices.Collect(callable.Range{}.All()) })
	testkit.Misuse(t, "more indices than an int", func() { callable.Range{Start: -1, Stop: math.MaxInt, Inc: 1}.Len() })
	assert.Equal(t, math.MaxInt, callable.Range{Stop: math.MaxInt, Inc: 1}.Len())
}

func TestReadyForms(t *testing.T) {
	type R = callable.Range
	var calls []string
	note := func(args ...any) { calls = append(calls, fmt.Sprint(args...)) }
	for _, x := range []R{{Start: 1, Stop: 5, Inc: 2}, {Inc: 1}} {
		y := R{Stop: 1, Inc: 1}
		ints := &callable.ReduceInt64{X: x, Result: 9, Body: func(w int, x R) int64 { return int64(w * x.Len()) }}
		floats := &callable.ReduceFloat64{X: x, Result: 9, Body: func(_ int, x R) float64 { return float64(x.Len()) / 4 }}
		for _, c := range []callable.Callable{
			&callable.Do{ID: 2, N: 3, Body: func(id, n int) { note(id, n) }},
			&callable.Loop1D{X: x, Body: func(w int, x R) { note(w, x) }},
			&callable.Loop2D{X: y, Y: x, Body: func(w int, x, y R) { note(w, x, y) }},
			&callable.Loop3D{X: y, Y: y, Z: x, Body: func(w int, _, _, z R) { note(w, z) }},
			ints, floats,
		} {
			c.Call(7)
		}
		note(ints.Result, floats.Result)
	}
	assert.Equal(t, []string{"2 3", "7 {1 5 2}", "7 {0 1 1} {1 5 2}", "7 {1 5 2}", "14 0.5", "2 3", "0 0"}, calls)
}

func ExampleRange_All() {
	for i := range (callable.Range{Start: 10, Stop: 0, Inc: -3}).All() {
		fmt.Print(i, ";")
	}
	// Output: 10;7;4;1;
}
