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
					measure := simulated.Settled
					if im.Name != simulated.Spindle.Name { // The others have nothing to learn.
						measure = func(m sim.Machine, serial time.Duration) (simulated.Result, error) {
							return simulated.Measure(m, im, cores, simulated.Even(serial), 5, 5)
						}
					}
					r, err := measure(sim.Server(cores), serial)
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
