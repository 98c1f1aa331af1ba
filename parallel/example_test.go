package parallel_test

import (
	"context"
	"fmt"

	"github.com/spindle/spindle/parallel"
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
			for j := range cols.All() {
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

// To reduce over several axes, number the rows and run the innermost axis in the body.
func ExampleReduce_volume() {
	volume := [2][3][2]int{{{1, 2}, {3, 4}, {5, 6}}, {{7, 8}, {99, 10}, {11, 12}}}
	peak := parallel.Reduce(parallel.N(2*3), reduce.Max[int](), func(_ int, rows parallel.Range) int {
		peak := reduce.Max[int]().Identity()
		for row := range rows.All() {
			for _, v := range volume[row/3][row%3] {
				peak = max(peak, v)
			}
		}
		return peak
	})
	fmt.Println(peak)
	// Output: 99
}

func ExampleSum() {
	v := []float64{1, 2, 3}
	fmt.Println(parallel.Sum(v), parallel.Dot(v, v))
	// Output: 6 14
}

func ExampleScan() {
	lengths, offsets := []int{3, 1, 4}, make([]int, 3)
	parallel.ScanExclusive(offsets, lengths, reduce.Sum[int]())
	parallel.Scan(lengths, lengths, reduce.Sum[int]())
	fmt.Println(offsets, lengths)
	// Output: [0 3 4] [3 4 8]
}

// A large accumulator needs one copy for each worker, not one for each piece.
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
