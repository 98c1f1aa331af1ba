package parallel_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"slices"
	"strings"

	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/pool"
	"github.com/spindle/spindle/reduce"
)

func ExampleFor() {
	squares := make([]int, 5)
	parallel.For(len(squares), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			squares[i] = i * i
		}
	})
	fmt.Println(squares)
	// Output: [0 1 4 9 16]
}

func ExampleFor2D() {
	var table [2][3]int
	parallel.For2D(parallel.N(2), parallel.N(3), func(_ int, rows, cols parallel.Range) {
		for i := range rows.All() {
			for j := cols.Start; j < cols.Stop; j++ {
				table[i][j] = 10*i + j
			}
		}
	})
	fmt.Println(table)
	// Output: [[0 1 2] [10 11 12]]
}

func ExampleTile() {
	parallel.For2D(parallel.N(3), parallel.N(8), func(_ int, rows, cols parallel.Range) {
		fmt.Printf("%d×%d at %d,%d\n", rows.Len(), cols.Len(), rows.Start, cols.Start)
	}, parallel.Tile(2, 4), parallel.Workers(1))
	// Output:
	// 2×4 at 0,0
	// 2×4 at 0,4
	// 1×4 at 2,0
	// 1×4 at 2,4
}

func ExampleAlign() {
	tails := parallel.ReduceInt64(parallel.N(1003), func(_ int, x parallel.Range) int64 {
		return int64(x.Len() % 8) // Only the last piece has any.
	}, parallel.Align(8))
	fmt.Println(tails)
	// Output: 3
}

func ExampleReduce() {
	logits := []float32{0.1, 2.5, -1, 2.5}
	op := reduce.ArgMax[float32]()
	best := parallel.Reduce(parallel.N(len(logits)), op, func(_ int, x parallel.Range) reduce.Indexed[float32] {
		best := op.Identity()
		for i := range x.All() {
			best = op.Combine(best, reduce.Indexed[float32]{Index: i, Value: logits[i]})
		}
		return best
	})
	fmt.Println(best.Index)
	// Output: 1
}

func ExampleReduce2D() {
	image := [2][3]int{{1, 2, 3}, {4, 99, 6}}
	peak := parallel.Reduce2D(parallel.N(2), parallel.N(3), reduce.Max[int](), func(_ int, rows, cols parallel.Range) (peak int) {
		for i := range rows.All() {
			peak = max(peak, slices.Max(image[i][cols.Start:cols.Stop]))
		}
		return peak
	})
	fmt.Println(peak)
	// Output: 99
}

func ExampleSum() {
	fmt.Println(parallel.Sum([]float64{1, 2, 3}))
	// Output: 6
}

func ExampleScan() {
	weights := []float64{0.5, 0, 0.25}
	parallel.Scan(weights, weights, reduce.Sum[float64]())
	fmt.Println(weights)
	// Output: [0.5 0.5 0.75]
}

// Storage for each worker is made once, however many pieces the loop has.
func ExampleScratch() {
	bins := parallel.Scratch[[256]int]{Prepare: func(b *[256]int) { clear(b[:]) }}
	text := []byte("abracadabra")

	lease := bins.Lease()
	defer lease.Release()
	parallel.For1D(parallel.N(len(text)), func(worker int, x parallel.Range) {
		mine := lease.Get(worker)
		for i := range x.All() {
			mine[text[i]]++
		}
	})
	var histogram [256]int
	for part := range lease.All() {
		for i, n := range part {
			histogram[i] += n
		}
	}
	fmt.Println(histogram['a'], histogram['b'])
	// Output: 5 2
}

func ExampleTry() {
	weights := []float64{1, 2, -3, 4}
	fmt.Println(parallel.Try(context.Background(), parallel.N(len(weights)), func(_ int, x parallel.Range) error {
		for i := range x.All() {
			if weights[i] < 0 {
				return fmt.Errorf("weight %d is negative", i)
			}
		}
		return nil
	}))
	// Output: weight 2 is negative
}

func ExampleN() {
	fmt.Println(slices.Collect(parallel.N(3).All()), parallel.N(-1).Len())
	// Output: [0 1 2] 0
}

func ExampleRange() {
	down := parallel.Range{Start: 10, Stop: 0, Inc: -3}
	fmt.Println(slices.Collect(down.All()), down.Len(), slices.Collect(down.Slice(1, 3).All()))
	// Output: [10 7 4 1] 4 [7 4]
}

func ExampleFor1D() {
	v := make([]int, 6)
	parallel.For1D(parallel.Range{Start: 1, Stop: len(v), Inc: 2}, func(_ int, odd parallel.Range) {
		for i := range odd.All() {
			v[i] = i
		}
	})
	fmt.Println(v)
	// Output: [0 1 0 3 0 5]
}

func ExampleFor3D() {
	var volume [2][2][2]int
	two := parallel.N(2)
	parallel.For3D(two, two, two, func(_ int, x, y, z parallel.Range) {
		for i := range x.All() {
			for j := y.Start; j < y.Stop; j++ {
				for k := z.Start; k < z.Stop; k++ {
					volume[i][j][k] = i + j + k
				}
			}
		}
	})
	fmt.Println(volume)
	// Output: [[[0 1] [1 2]] [[1 2] [2 3]]]
}

func ExampleDo() {
	words := []string{"warp", "weft"}
	parallel.Do(len(words), func(i, _ int) { words[i] = strings.ToUpper(words[i]) })
	fmt.Println(words)
	// Output: [WARP WEFT]
}

func ExampleChunks() {
	var bounds [3][2]int
	parallel.Chunks(10, len(bounds), func(chunk, lo, hi int) { bounds[chunk] = [2]int{lo, hi} })
	fmt.Println(bounds)
	// Output: [[0 4] [4 7] [7 10]]
}

func ExampleInvoke() {
	v := []float64{3, 1, 2}
	var total, peak float64
	parallel.Invoke(
		func() { total = parallel.Sum(v) },
		func() { peak = parallel.Max(v) },
	)
	fmt.Println(total, peak)
	// Output: 6 3
}

func ExampleTry2D() {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	fmt.Println(parallel.Try2D(ctx, parallel.N(2), parallel.N(1e9), func(_ int, _, _ parallel.Range) error { return nil }))
	// Output: context canceled
}

func ExampleTry3D() {
	side := parallel.N(8)
	fmt.Println(parallel.Try3D(context.Background(), side, side, side, func(_ int, x, y, z parallel.Range) error {
		if x.Start == 0 && y.Start == 0 && z.Start == 0 {
			return errors.New("the origin is singular")
		}
		return nil
	}))
	// Output: the origin is singular
}

func ExampleReduceFloat64() {
	fmt.Println(parallel.ReduceFloat64(parallel.N(4), func(_ int, x parallel.Range) (sum float64) {
		for i := range x.All() {
			sum += math.Ldexp(1, -i)
		}
		return sum
	}))
	// Output: 1.875
}

func ExampleReduceInt64() {
	text := "a parallel count"
	fmt.Println(parallel.ReduceInt64(parallel.N(len(text)), func(_ int, x parallel.Range) int64 {
		return int64(strings.Count(text[x.Start:x.Stop], "l"))
	}))
	// Output: 3
}

func ExampleReduce3D() {
	cells := parallel.Reduce3D(parallel.N(3), parallel.N(5), parallel.N(17), reduce.Sum[int](), func(_ int, x, y, z parallel.Range) int {
		return x.Len() * y.Len() * z.Len()
	})
	fmt.Println(cells)
	// Output: 255
}

func ExampleAccumulate() {
	matrix, columnSums := [][]float32{{1, 2}, {10, 20}, {100, 200}}, make([]float32, 2)
	parallel.Accumulate(columnSums, parallel.N(len(matrix)), func(acc []float32, rows parallel.Range) {
		for i := range rows.All() {
			for j, x := range matrix[i] {
				acc[j] += x
			}
		}
	})
	fmt.Println(columnSums)
	// Output: [111 222]
}

func ExampleDot() {
	fmt.Println(parallel.Dot([]float32{1, 2, 3}, []float32{4, 5, 6}))
	// Output: 32
}

func ExampleMin() {
	fmt.Println(parallel.Min([]int{3, -1, 2}), parallel.Min([]float64{1, math.NaN()}))
	// Output: -1 NaN
}

func ExampleMax() {
	fmt.Println(parallel.Max([]float32{0.5, 2, -3}), parallel.Max([]float32{}))
	// Output: 2 -Inf
}

func ExampleArgMin() {
	fmt.Println(parallel.ArgMin([]float64{4, 1, 1}), parallel.ArgMin([]float64{}))
	// Output: 1 -1
}

func ExampleArgMax() {
	fmt.Println(parallel.ArgMax([]float32{0.1, 2.5, -1, 2.5}))
	// Output: 1
}

func ExampleScanExclusive() {
	lengths, offsets := []int{3, 1, 4}, make([]int, 3)
	parallel.ScanExclusive(offsets, lengths, reduce.Sum[int]())
	fmt.Println(offsets)
	// Output: [0 3 4]
}

func ExampleSort() {
	v := []float64{2, math.NaN(), -1}
	parallel.Sort(v)
	fmt.Println(v)
	// Output: [NaN -1 2]
}

func ExampleSortFunc() {
	words := []string{"weft", "loom", "wool", "dye"}
	parallel.SortFunc(words, func(a, b string) int { return len(a) - len(b) })
	fmt.Println(words)
	// Output: [dye weft loom wool]
}

func ExampleFilter() {
	v := []int{3, -1, 4, -1, 5}
	fmt.Println(parallel.Filter(v[:0], v, func(x int) bool { return x > 0 }))
	// Output: [3 4 5]
}

func ExampleGrain() {
	blocks := parallel.ReduceInt64(parallel.N(1000), func(int, parallel.Range) int64 { return 1 }, parallel.Grain(250))
	fmt.Println(blocks)
	// Output: 4
}

func ExampleWorkers() {
	parallel.Do(3, func(i, _ int) { fmt.Print(i) }, parallel.Workers(1)) // Serial, and so in order.
	// Output: 012
}

func ExampleName() {
	// One closure runs every kernel, so only a name can keep their costs apart.
	apply := func(name string, v []float64, kernel func(float64) float64) {
		parallel.For(len(v), func(lo, hi int) {
			for i := lo; i < hi; i++ {
				v[i] = kernel(v[i])
			}
		}, parallel.Name(name))
	}
	v := []float64{-4, 9}
	apply("abs", v, math.Abs)
	apply("sqrt", v, math.Sqrt)
	fmt.Println(v)
	// Output: [2 3]
}

func ExampleOn() {
	p, err := pool.New(pool.Workers(2))
	if err != nil {
		log.Fatal(err)
	}
	defer p.Close()
	parallel.Do(1, func(int, int) {
		parallel.For(10, func(int, int) {}) // It names no pool, and so runs on p too.
	}, parallel.On(p))
	fmt.Println(p.Stats().Inline + p.Stats().Shared)
	// Output: 2
}
