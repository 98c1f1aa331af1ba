package bench

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/spindle/spindle/bench/internal/split"
	"github.com/spindle/spindle/bench/native"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/pool"
	"github.com/spindle/spindle/reduce"
)

var sink float64

func random[T float32 | float64](n int) []T {
	rng := rand.New(rand.NewPCG(1, uint64(n)))
	v := make([]T, n)
	for i := range v {
		v[i] = T(rng.Float64())
	}
	return v
}

func BenchmarkReduce(b *testing.B) {
	for _, n := range []int{100, 1000, 3000, 5000, 20_000, 1_000_000} {
		v, all := random[float64](n), parallel.N(n)
		squares := func(_ int, x parallel.Range) (sum float64) {
			for _, e := range v[x.Start:x.Stop] {
				sum += e * e
			}
			return sum
		}
		add := reduce.New(0, func(a, b float64) float64 { return a + b })
		repeat(b, count(n), serial, func() { sink = squares(0, all) })
		repeat(b, count(n), spindle, func() { sink = parallel.ReduceFloat64(all, squares) })
		repeat(b, count(n), pinned, func() { sink = parallel.ReduceFloat64(all, squares) })
		repeat(b, count(n), spindle.as("spindle-generic"), func() { sink = parallel.Reduce(all, add, squares) })
	}
}

var vectorSizes = []int{100, 1000, 3000, 12_000, 50_000, 500_000, 10_000_000}

func BenchmarkSum(b *testing.B) {
	for _, n := range vectorSizes {
		for _, form := range []struct {
			impl
			sum func([]float64) float64
		}{
			{serial.as("gonum"), floats.Sum},
			{spindle, func(v []float64) float64 { return parallel.Sum(v) }},
			{pinned, func(v []float64) float64 { return parallel.Sum(v) }},
			{goroutines.as("bandwidth"), touchLines},
		} {
			if form.name != "bandwidth" || n > 1e6 {
				lazily(b, count(n), form.impl, func() func() {
					v := random[float64](n)
					return func() { sink = form.sum(v) }
				})
			}
		}
	}
}

func BenchmarkDot(b *testing.B) {
	for _, n := range vectorSizes {
		compareNative(b, count(n), []*native.Driver{native.OpenBLAS}, "dot", n)
		for _, form := range []struct {
			impl
			dot func(x, y []float64) float64
		}{
			{serial.as("gonum"), floats.Dot},
			{spindle, func(x, y []float64) float64 { return parallel.Dot(x, y) }},
			{pinned, func(x, y []float64) float64 { return parallel.Dot(x, y) }},
			{goroutines.as("bandwidth"), func(x, _ []float64) float64 { return touchLines(x[:2*len(x)]) }},
		} {
			if form.name != "bandwidth" || n > 1e6 {
				lazily(b, count(n), form.impl, func() func() {
					v := random[float64](2 * n)
					return func() { sink = form.dot(v[:n], v[n:]) }
				})
			}
		}
	}
}

// touchLines is the limit that memory sets: all cores read one word of each cache line.
func touchLines(v []float64) float64 {
	split.CallerWaits.Goroutines(width())(len(v)/8, func(lo, hi int) { everyEighth(v[8*lo : 8*hi]) })
	return 0
}

//go:noinline
func everyEighth(v []float64) (sum float64) {
	for i := 0; i < len(v); i += 8 {
		sum += v[i]
	}
	return sum
}

func BenchmarkScan(b *testing.B) {
	for _, n := range []int{1000, 5000, 100_000, 2_000_000} {
		src, dst := random[float64](n), make([]float64, n)
		repeat(b, count(n), serial, func() {
			sum := 0.0
			for i, x := range src {
				sum += x
				dst[i] = sum
			}
		})
		for _, im := range []impl{spindle, pinned} {
			repeat(b, count(n), im, func() { parallel.Scan(dst, src, reduce.Sum[float64]()) })
		}
	}
}

// BenchmarkForms sets each form of a loop beside plain For.
func BenchmarkForms(b *testing.B) {
	const row = 64
	n, body := mixLoop(5 * us)
	n -= n % row
	name := size(5 * us)
	repeat(b, name, spindle, func() { parallel.For(n, body) })

	repeat(b, name, spindle.as("align"), func() { parallel.For(n, body, parallel.Align(8)) })
	repeat(b, name, spindle.as("named"), func() { parallel.For(n, body, parallel.Name("mix")) })

	rows := func(_ int, x, y parallel.Range) { body(x.Start*row+y.Start, (x.Stop-1)*row+y.Stop) }
	repeat(b, name, spindle.as("tiles"), func() {
		parallel.For2D(parallel.N(n/row), parallel.N(row), rows, parallel.Tile(4, row))
	})

	var scratch parallel.Scratch[int]
	var lease *parallel.Lease[int]
	counted := func(worker int, x parallel.Range) { *lease.Get(worker)++; body(x.Start, x.Stop) }
	repeat(b, name, spindle.as("scratch"), func() {
		lease = scratch.Lease()
		parallel.For1D(parallel.N(n), counted)
		lease.Release()
	})

	variant(b, name, spindle.as("recorded"), func(b *testing.B, loop forFunc) {
		if _, err := pool.Default().Record(1 << 12); err != nil {
			b.Fatal(err)
		}
		backToBack(5*us)(b, loop)
	})
}
