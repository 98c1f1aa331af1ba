//go:build unix

package bench

import (
	"syscall"
	"testing"
	"time"
)

func reportCPU(b *testing.B, each func()) {
	used := func() (cpu time.Duration, switches int64) {
		var u syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &u); err != nil {
			b.Fatal(err)
		}
		return time.Duration(u.Utime.Nano() + u.Stime.Nano()), int64(u.Nvcsw) //nolint:unconvert // 32 bits on some systems.
	}
	cpuBefore, switchesBefore := used()
	for b.Loop() {
		each()
	}
	cpu, switches := used()
	b.ReportMetric(float64(cpu-cpuBefore)/float64(b.N), "ns/op")
	b.ReportMetric(float64(switches-switchesBefore)/float64(b.N), "sleeps/op")
}

// BenchmarkSparseCPU reports the process's CPU time for a short loop every 2 ms.
func BenchmarkSparseCPU(b *testing.B) {
	for _, d := range []time.Duration{5 * us, 30 * us, 100 * us, 300 * us} {
		compare(b, size(d), basicImpls, func(b *testing.B, loop forFunc) {
			n, body := mixLoop(d)
			reportCPU(b, func() { loop(n, body); time.Sleep(idleGap) })
		})
	}
}

// BenchmarkAtRestCPU reports the process's CPU time for 100 ms of doing nothing.
func BenchmarkAtRestCPU(b *testing.B) {
	compare(b, "rest=100ms", []impl{serial, spindle}, func(b *testing.B, loop forFunc) {
		loop(mixLoop(ms))
		time.Sleep(150 * ms)
		reportCPU(b, func() { time.Sleep(100 * ms) })
	})
}
