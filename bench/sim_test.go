//go:build sim

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/spindle/spindle/bench/simulated"
	"github.com/spindle/spindle/internal/sim"
)

// BenchmarkSimLoop reports virtual time. Only the benchmarks in this file can run under the tag sim.
func BenchmarkSimLoop(b *testing.B) {
	for _, serial := range []time.Duration{us, 16 * us, 256 * us, 10 * ms} {
		for _, cores := range []int{2, 8, 64, 256} {
			for _, im := range []simulated.Impl{simulated.Spindle, simulated.Goroutines, simulated.Broadcast} {
				b.Run(fmt.Sprintf("%s/cores=%d/impl=%s", size(serial), cores, im.Name), func(b *testing.B) {
					measure := simulated.Settled
					if im.Name != simulated.Spindle.Name { // The others have nothing to learn.
						measure = func(m sim.Machine, w simulated.Workload) (simulated.Result, error) {
							return simulated.Measure(m, im, cores, w, 5, 5)
						}
					}
					r, err := measure(sim.Server(cores), simulated.Even(serial))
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

// BenchmarkSimIdeal reports virtual time on 64 cores, and its ratio to that of a perfect split.
func BenchmarkSimIdeal(b *testing.B) {
	const cores = 64
	server := sim.Server(cores)
	for _, serial := range []time.Duration{500 * us, ms, 4 * ms, 16 * ms} {
		report := func(name string, speed float64, measure func() (time.Duration, error)) {
			b.Run(fmt.Sprintf("%s/cores=%d/case=%s", size(serial), cores, name), func(b *testing.B) {
				took, err := measure()
				must(b, err)
				for b.Loop() {
				}
				b.ReportMetric(float64(took), "ns/op")
				b.ReportMetric(float64(took)*speed/float64(serial), "x-ideal")
			})
		}
		loop := func(m sim.Machine, w simulated.Workload) func() (time.Duration, error) {
			return func() (time.Duration, error) {
				r, err := simulated.Settled(m, w)
				return r.Time, err
			}
		}
		report("even", cores, loop(server, simulated.Even(serial)))
		for _, m := range simulated.UnevenServers() {
			report(m.Name, m.Speed, loop(m.Machine, simulated.Even(serial)))
		}
		report("rising", cores, loop(server, simulated.Rising(serial)))
		report("first-hundredth", cores, loop(server, simulated.FirstHundredth(serial)))
		runs := int(64 * ms / serial)
		report("ragged-8", cores, func() (time.Duration, error) { return simulated.Ragged(8, serial).Time(server, runs) })
		for _, n := range []int{4, 16} {
			report(fmt.Sprint("nested-", n), cores, func() (time.Duration, error) { return simulated.Nested(n, serial).Time(server, runs) })
			report(fmt.Sprint("callers-", n), cores, func() (time.Duration, error) {
				took, err := simulated.Callers(n, 3*runs, time.Duration(3*runs)*serial).Time(server, 1)
				return took / time.Duration(3*runs), err
			})
		}
	}
}
