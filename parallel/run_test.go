package parallel_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle/spindle/callable"
	"github.com/spindle/spindle/internal/testkit"
	"github.com/spindle/spindle/parallel"
)

// scale is a loop that can be run again and again without allocating.
type scale struct {
	v  []float64
	by float64
}

func (s *scale) Len() int { return len(s.v) }

func (s *scale) Run(_, lo, hi int) {
	for i := lo; i < hi; i++ {
		s.v[i] *= s.by
	}
}

func ExampleRun() {
	double := &scale{v: []float64{1, 2, 3}, by: 2}
	parallel.Run(double)
	parallel.Run(double)
	fmt.Println(double.v)
	// Output: [4 8 12]
}

// everyForm returns loops that each add 1 to every cell of a 6 × 10 × 12 array.
func everyForm(cells []float64) []callable.Loop {
	space := func(_ int, x, y, z R) {
		for i := x.Start; i != x.Stop; i += x.Inc {
			for j := y.Start; j != y.Stop; j += y.Inc {
				for k := z.Start; k != z.Stop; k += z.Inc {
					cells[(i*10+j)*12+k]++
				}
			}
		}
	}
	one := parallel.N(1)
	line := func(_ int, x R) { space(0, one, one, x) }
	return []callable.Loop{
		&callable.Do{N: len(cells), Body: func(id, _ int) { cells[id]++ }},
		&callable.Loop1D{X: span(len(cells)-1, -1, -1), Body: line},
		&callable.Loop2D{X: parallel.N(60), Y: parallel.N(12), Body: func(_ int, x, y R) { space(0, one, x, y) }},
		&callable.Loop3D{X: parallel.N(6), Y: span(9, -1, -1), Z: parallel.N(12), Body: space},
		&callable.ReduceInt64{X: parallel.N(len(cells)), Body: func(_ int, x R) int64 { line(0, x); return 1 }},
		&callable.ReduceFloat64{X: parallel.N(len(cells)), Body: func(_ int, x R) float64 { line(0, x); return 1 }},
	}
}

func TestRunCoversEveryForm(t *testing.T) {
	on, cells := parallel.On(testkit.Pool(t, 5)), make([]float64, 720)
	for _, form := range everyForm(cells) {
		clear(cells)
		parallel.Run(form, on, fresh())
		parallel.Run(form, on, parallel.Grain(7))
		parallel.Run(struct{ callable.Loop }{form}, on, fresh()) // As a type of the user's own.
		parallel.Run(struct{ callable.Loop }{form}, on, parallel.Tile(13))
		require.Equal(t, slices.Repeat([]float64{4}, len(cells)), cells, "%T", form)
	}
	parallel.Run(&scale{})
	testkit.Misuse(t, "callable is nil", func() { parallel.Run(nil) })
	testkit.Misuse(t, "body is nil", func() { parallel.Run(&callable.Loop2D{}) })
}

func TestRunAllocatesNothing(t *testing.T) {
	on, cells := parallel.On(testkit.Pool(t, 4)), make([]float64, 720)
	for _, form := range append(everyForm(cells), &scale{v: make([]float64, 50_000)}) {
		testkit.NoAllocs(t, fmt.Sprintf("%T", form), func() { parallel.Run(form, on) })
	}
}

func TestAReductionFormGivesTheBitsOfItsFunction(t *testing.T) {
	v := treacherous(20_001)
	form := &callable.ReduceFloat64{X: parallel.N(len(v)), Result: 7, Body: func(_ int, x R) (sum float64) {
		for i := range x.All() {
			sum += v[i]
		}
		return sum
	}}
	for _, grain := range []int{1, 100, 3000} {
		parallel.Run(form, parallel.Grain(grain), parallel.On(testkit.Pool(t, 7)))
		want := parallel.ReduceFloat64(form.X, form.Body, parallel.Grain(grain), parallel.Workers(1))
		assert.Equal(t, math.Float64bits(want), math.Float64bits(form.Result))
	}
}
