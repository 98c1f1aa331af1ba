package bench

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/spindle/spindle/bench/native"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/reduce"
)

func BenchmarkMax(b *testing.B) {
	for _, n := range []int{10, 1000, 32_000, 4_000_000} {
		v := random[float32](n)
		repeat(b, count(n), serial, func() { sink = float64(slices.Max(v)) })
		repeat(b, count(n), spindle, func() { sink = float64(parallel.Max(v)) })
		repeat(b, count(n), spindle.as("spindle-argmax"), func() { sink = float64(parallel.ArgMax(v)) })
	}
}

// afresh times fn on a copy of v, the copying included. Short inputs take turns, or the
// processor would learn their branches by heart.
func afresh[E any](v []E, n int, fn func([]E)) func() {
	scratch, at := make([]E, n), 0
	return func() {
		copy(scratch, v[at:])
		at = (at + n) % (len(v) - n + 1)
		fn(scratch)
	}
}

var sortSizes = []int{20, 300, 5000, 1_000_000}

func BenchmarkSort(b *testing.B) {
	v := random[float64](1_000_000)
	for _, n := range sortSizes {
		repeat(b, count(n), serial, afresh(v, n, slices.Sort))
		repeat(b, count(n), spindle, afresh(v, n, func(s []float64) { parallel.Sort(s) }))
	}
	compareNative(b, count(len(v)), []*native.Driver{native.OneTBB}, "sort", len(v))
}

func BenchmarkSortFunc(b *testing.B) {
	type record struct {
		key     float64
		payload [2]int
	}
	var v []record
	for i, key := range random[float64](1_000_000) {
		v = append(v, record{key, [2]int{i, i}})
	}
	byKey := func(a, b record) int { return cmp.Compare(a.key, b.key) }
	for _, n := range sortSizes {
		repeat(b, count(n), serial, afresh(v, n, func(s []record) { slices.SortFunc(s, byKey) }))
		repeat(b, count(n), spindle, afresh(v, n, func(s []record) { parallel.SortFunc(s, byKey) }))
		if n <= 5000 { // It takes seconds for more.
			repeat(b, count(n), serial.as("stable"), afresh(v, n, func(s []record) { slices.SortStableFunc(s, byKey) }))
		}
	}
}

func BenchmarkFilter(b *testing.B) {
	for _, n := range []int{100, 10_000, 1_000_000} {
		for _, percent := range []int{1, 50} {
			name, limit := fmt.Sprintf("%s/kept=%d%%", count(n), percent), float64(percent)/100
			v, out := random[float64](n), make([]float64, 0, n)
			keep := func(x float64) bool { return x < limit }
			repeat(b, name, serial, func() {
				out = out[:0]
				for _, x := range v {
					if x < limit {
						out = append(out, x)
					}
				}
			})
			repeat(b, name, serial.as("helper"), func() { out = filterSerially(out[:0], v, keep) })
			repeat(b, name, spindle, func() { out = parallel.Filter(out[:0], v, keep) })
		}
	}
}

// filterSerially is what Filter replaces: a helper that calls a function, which Go cannot inline.
//
//go:noinline
func filterSerially(dst, src []float64, keep func(float64) bool) []float64 {
	for _, x := range src {
		if keep(x) {
			dst = append(dst, x)
		}
	}
	return dst
}

// BenchmarkColumnSums adds up the rows of a matrix.
func BenchmarkColumnSums(b *testing.B) {
	for _, shape := range [][2]int{{16, 16}, {8, 100_000}, {64, 4096}, {65_536, 64}} {
		rows, cols := parallel.N(shape[0]), shape[1]
		v, sums := random[float32](shape[0]*cols), make([]float32, cols)
		add := func(acc []float32, rows parallel.Range) {
			for i := range rows.All() {
				addRow(acc, v[i*cols:][:cols])
			}
		}
		name := fmt.Sprintf("shape=%dx%d", shape[0], cols)
		repeat(b, name, serial, func() { add(sums, rows) })
		repeat(b, name, spindle, func() { parallel.Accumulate(sums, rows, add) })
	}
}

// BenchmarkHistogram has the lightest body there is, so the passes over the buffers count the most.
func BenchmarkHistogram(b *testing.B) {
	for _, bins := range []int{256, 4096} {
		for _, n := range []int{300, 20_000, 1_000_000} {
			keys, counts := make([]int32, n), make([]int, bins)
			for i, x := range random[float64](n) {
				keys[i] = int32(x * float64(bins))
			}
			add := func(acc []int, x parallel.Range) { countKeys(acc, keys[x.Start:x.Stop]) }
			name := fmt.Sprintf("bins=%d/%s", bins, count(n))
			repeat(b, name, serial, func() { countKeys(counts, keys) })
			repeat(b, name, spindle, func() { parallel.Accumulate(counts, parallel.N(n), add) })
		}
	}
}

//go:noinline
func countKeys(counts []int, keys []int32) {
	for _, key := range keys {
		counts[key]++
	}
}

//go:noinline
func addRow(sums, row []float32) {
	for j, x := range row[:len(sums)] {
		sums[j] += x
	}
}

// keepBest adds xs to best, which is the up to 100 largest so far in rising order.
func keepBest(best, xs []float32) []float32 {
	const k = 100
	for _, x := range xs {
		if len(best) == k && x <= best[0] {
			continue
		}
		at, _ := slices.BinarySearch(best, x)
		if len(best) < k {
			best = slices.Insert(best, at, x)
		} else {
			copy(best, best[1:at])
			best[at-1] = x
		}
	}
	return best
}

func BenchmarkTop100(b *testing.B) {
	v, op := random[float32](1_000_000), reduce.Exact(reduce.New(nil, keepBest))
	best := func(_ int, x parallel.Range) []float32 { return keepBest(make([]float32, 0, 100), v[x.Start:x.Stop]) }
	repeat(b, count(len(v)), serial, func() { best(0, parallel.N(len(v))) })
	compare(b, count(len(v)), goroutineForms, func(b *testing.B, loop forFunc) { // This leaves the merging out.
		steadily(b, func() { loop(len(v), func(lo, hi int) { best(0, parallel.N(len(v)).Slice(lo, hi)) }) })
	})
	repeat(b, count(len(v)), spindle, func() { parallel.Reduce(parallel.N(len(v)), op, best) })
}

func treeOf(depth int, both func(a, b func())) {
	if depth > 0 {
		child := func() { treeOf(depth-1, both) }
		both(child, child)
	}
}

// BenchmarkInvoke runs binary trees with empty leaves.
func BenchmarkInvoke(b *testing.B) {
	for _, depth := range []int{1, 16} {
		name := fmt.Sprint("depth=", depth)
		repeat(b, name, goroutines, func() {
			treeOf(depth, func(a, b func()) {
				var wg sync.WaitGroup
				wg.Go(b)
				a()
				wg.Wait()
			})
		})
		repeat(b, name, spindle, func() { treeOf(depth, func(a, b func()) { parallel.Invoke(a, b) }) })
	}
}
