package bench

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/spindle/spindle/bench/internal/sample"
	"github.com/spindle/spindle/bench/internal/work"
	"github.com/spindle/spindle/bench/native"
	"github.com/spindle/spindle/callable"
	"github.com/spindle/spindle/parallel"
)

func backToBack(d time.Duration) func(*testing.B, forFunc) {
	return func(b *testing.B, loop forFunc) {
		n, body := mixLoop(d)
		steadily(b, func() { loop(n, body) })
	}
}

// withNewClosures calls For as users write it, with a closure made for each call.
func withNewClosures(d time.Duration) func(*testing.B, forFunc) {
	return func(b *testing.B, _ forFunc) {
		v := make([]uint64, work.Elements(d))
		steadily(b, func() { parallel.For(len(v), func(lo, hi int) { work.MixAll(v[lo:hi]) }) })
	}
}

// compareNative times a workload of a C++ driver, or skips if its runtime is missing.
func compareNative(b *testing.B, name string, drivers []*native.Driver, workload string, size int) {
	for _, d := range drivers {
		b.Run(name+"/impl="+d.Name, func(b *testing.B) {
			if err := d.Build(); err != nil {
				b.Skip(err)
			}
			defer noteDistance(b)()
			b.ResetTimer()
			took, err := d.Run(workload, size, width(), b.N)
			if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(float64(took)/float64(b.N), "ns/op")
		})
	}
}

func BenchmarkLoop(b *testing.B) {
	for _, d := range []time.Duration{40 * ns, 300 * ns, us, 2 * us, 5 * us, 15 * us, 50 * us, 500 * us, 5 * ms} {
		timeLoop := func(im impl, run func(*testing.B, forFunc)) {
			b.Run(size(d)+"/impl="+im.name, func(b *testing.B) {
				defer noteDistance(b)()
				run(b, im.start(b))
			})
		}
		for _, im := range allImpls {
			timeLoop(im, backToBack(d))
			if im.name == spindle.name {
				timeLoop(spindle.as("spindle-closure"), withNewClosures(d))
			}
		}
		compareNative(b, size(d), native.Loops, "loop", work.Elements(d))
	}
}

// BenchmarkEntry times the same loop through each entry point.
func BenchmarkEntry(b *testing.B) {
	const parts = 16
	ctx := b.Context()
	for _, d := range []time.Duration{40 * ns, us, 5 * us} {
		row := max(work.Elements(d)/parts, 1)
		v, all := make([]uint64, parts*row), parallel.N(parts*row)
		pair := func(lo, hi int) { work.MixAll(v[lo:hi]) }
		line := func(_ int, x parallel.Range) { work.MixAll(v[x.Start:x.Stop]) }
		plane := func(_ int, x, y parallel.Range) { work.MixAll(v[x.Start*row+y.Start : (x.Stop-1)*row+y.Stop]) }
		item := func(id, n int) { work.MixAll(v[len(v)/n*id:][:len(v)/n]) }
		sum := func(_ int, x parallel.Range) float64 { line(0, x); return 1 }
		fallible := func(_ int, x parallel.Range) error { line(0, x); return nil }
		form := &callable.Loop1D{X: all, Body: line}
		for _, entry := range []struct {
			name string
			call func()
		}{
			{"serial", func() { pair(0, len(v)) }},
			{"For", func() { parallel.For(len(v), pair) }},
			{"Run", func() { parallel.Run(form) }},
			{"For1D", func() { parallel.For1D(all, line) }},
			{"For2D", func() { parallel.For2D(parallel.N(parts), parallel.N(row), plane) }},
			{"Do-2", func() { parallel.Do(2, item) }},
			{"Do-16", func() { parallel.Do(parts, item) }},
			{"Tile-16", func() { parallel.For2D(parallel.N(parts), parallel.N(row), plane, parallel.Tile(1, row)) }},
			{"Reduce", func() { sink = parallel.ReduceFloat64(all, sum) }},
			{"Try", func() { _ = parallel.Try(ctx, all, fallible) }},
		} {
			variant(b, size(d), spindle.as(entry.name), func(b *testing.B, _ forFunc) {
				defer noteDistance(b)()
				steadily(b, entry.call)
			})
		}
	}
}

// pingPong returns the nanoseconds that a cache line takes to another core and
// back, as the median of several bursts, or 0 if there is no other core.
func pingPong(bursts int) float64 {
	if min(width(), runtime.NumCPU()) < 2 {
		return 0
	}
	const rounds = 100
	var line struct {
		_    [128]byte
		turn atomic.Int32
		_    [128]byte
	}
	play := func(mine int32, rounds int) {
		for range rounds {
			for line.turn.Load() != mine { //nolint:revive // Spinning is what is measured.
			}
			line.turn.Store(1 - mine)
		}
	}
	go play(1, bursts*rounds)
	times := make(sample.Times, bursts)
	for i := range times {
		began := time.Now()
		play(0, rounds)
		times[i] = time.Since(began)
	}
	return times.Quantile(0.5) / rounds
}

// BenchmarkPingPong is the limit to any hand-off.
func BenchmarkPingPong(b *testing.B) {
	b.Run("line=1/impl=limit", func(b *testing.B) { b.ReportMetric(pingPong(b.N), "ns/op") })
}

// noteDistance reports how far apart the cores are before and after, since a hypervisor
// may change that at any time.
func noteDistance(b *testing.B) func() {
	before := pingPong(50)
	return func() {
		b.StopTimer()
		b.ReportMetric(before, "line-ns")
		b.ReportMetric(pingPong(50), "line-after-ns")
	}
}

func BenchmarkShape(b *testing.B) {
	const total = 20 * us
	n := work.Elements(total)
	for _, shape := range []struct {
		name    string
		x, y, z int
	}{{"1xN", 1, 1, n}, {"Nx2", 1, n / 2, 2}, {"Nx100", 1, n / 100, 100}, {"3x5x17", 3, 5, 17}, {"Nx20x20", n / 400, 20, 20}} {
		// Few cells are given more work each, so that all shapes take as long.
		per := max(n/(shape.x*shape.y*shape.z), 1)
		v := make([]uint64, shape.x*shape.y*shape.z*per)
		space := func(_ int, x, y, z parallel.Range) {
			for i := x.Start; i < x.Stop; i++ {
				for j := y.Start; j < y.Stop; j++ {
					row := (i*shape.y + j) * shape.z
					work.MixAll(v[(row+z.Start)*per : (row+z.Stop)*per])
				}
			}
		}
		x, y, z := parallel.N(shape.x), parallel.N(shape.y), parallel.N(shape.z)
		plane := func(worker int, y, z parallel.Range) { space(worker, x, y, z) }
		shared := func() { parallel.For3D(x, y, z, space) }
		if shape.x == 1 {
			shared = func() { parallel.For2D(y, z, plane) }
		}
		repeat(b, "shape="+shape.name, serial, func() { space(0, x, y, z) })
		repeat(b, "shape="+shape.name, spindle, shared)
		repeat(b, "shape="+shape.name, pinned, shared)
	}
}

func BenchmarkDo(b *testing.B) {
	for _, d := range []time.Duration{2 * us, 50 * us} {
		parts := width()
		each := work.Steps(d) / parts
		body := func(int, int) { work.Burn(each) }
		repeat(b, size(d), serial, func() {
			for id := range parts {
				body(id, parts)
			}
		})
		for _, im := range []impl{spindle, pinned} {
			repeat(b, size(d), im, func() { parallel.Do(parts, body) })
		}
	}
}

func count(n int) string { return fmt.Sprint("n=", n) }
