package bench

import (
	"testing"
	"time"

	"github.com/spindle/spindle/bench/internal/sample"
	"github.com/spindle/spindle/bench/internal/work"
)

// idleGap is long enough for every pool's workers to stop spinning.
const idleGap = 2 * ms

// untimedCalls start the workers and let Spindle learn the loop, as in command regret.
const untimedCalls = 3

// fromIdle reports the mean and the 99th percentile of call after a pause; a median
// would hide rare long waits. It calls before first, untimed.
func fromIdle(b *testing.B, gap time.Duration, before, call func()) {
	timeOne := func() time.Duration {
		before()
		time.Sleep(gap)
		began := time.Now()
		call()
		return time.Since(began)
	}
	for range untimedCalls {
		timeOne()
	}
	var times sample.Times
	for b.Loop() {
		times = append(times, timeOne())
	}
	b.ReportMetric(times.Mean(), "ns/op")
	b.ReportMetric(times.Quantile(0.99), "p99-ns")
}

func BenchmarkIdle(b *testing.B) {
	for _, d := range []time.Duration{2 * us, 10 * us, 40 * us, 80 * us, 150 * us, 400 * us, 3 * ms} {
		compare(b, size(d), basicImpls, func(b *testing.B, loop forFunc) {
			n, body := mixLoop(d)
			fromIdle(b, idleGap, func() {}, func() { loop(n, body) })
		})
	}
}

func BenchmarkUneven(b *testing.B) {
	const n, total = 1000, 4 * ms
	all := work.Steps(total)
	tenthFrom := func(first int) func(int) int {
		return func(i int) int {
			if first <= i && i < first+n/10 {
				return all / (n / 10)
			}
			return 0
		}
	}
	for _, c := range []struct {
		name string
		n    int
		cost func(i int) int
	}{
		{"two-items", 2, func(int) int { return all / 2 }},
		{"rising", n, func(i int) int { return 2 * all / n * i / n }},
		{"first-tenth", n, tenthFrom(0)},
		{"middle-tenth", n, tenthFrom(n * 3 / 10)},
		{"last-tenth", n, tenthFrom(n * 9 / 10)},
	} {
		heavy := true
		body := func(lo, hi int) {
			for i := lo; i < hi && heavy; i++ {
				work.Burn(c.cost(i))
			}
		}
		compare(b, "work="+c.name, basicImpls, func(b *testing.B, loop forFunc) {
			fromIdle(b, idleGap, func() {}, func() { loop(c.n, body) })
		})
		// The same body has just been cheap, so its history misleads.
		compare(b, "work="+c.name+"-after-cheap", basicImpls, func(b *testing.B, loop forFunc) {
			fromIdle(b, idleGap, func() {
				heavy = false
				loop(c.n, body)
				heavy = true
			}, func() { loop(c.n, body) })
		})
	}
}
