//go:build sim

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/spindle/spindle/bench/simulated"
	"github.com/spindle/spindle/internal/sim"
)

// BenchmarkSimLoop reports virtual time. Only this benchmark can run under the tag sim.
func BenchmarkSimLoop(b *testing.B) {
	for _, serial := range []time.Duration{us, 16 * us, 256 * us, 10 * ms} {
		for _, cores := range []int{2, 8, 64, 256} {
			for _, im := range []simulated.Impl{simulated.Spindle, simulated.Goroutines, simulated.Broadcast} {
				b.Run(fmt.Sprintf("%s/cores=%d/impl=%s", size(serial), cores, im.Name), func(b *testing.B) {
					calls := 5
					if im.Name == simulated.Spindle.Name { // Only it learns, and wakes its workers by degrees.
						calls = min(max(int(2*ms/(serial/time.Duration(cores)+us)), 20), 300)
					}
					r, err := simulated.Measure(sim.Server(cores), im, cores, simulated.Even(serial), calls, calls)
					must(b, err)
					for b.Loop() { // The simulation is the same each time, so once is enough.
					}
					b.ReportMetric(float64(r.Time), "ns/op")
					b.ReportMetric(float64(r.Transfers), "transfers/op")
				})
			}
		}
	}
}
