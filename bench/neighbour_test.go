package bench

import (
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/spindle/spindle/affinity"
	"github.com/spindle/spindle/bench/internal/sample"
	"github.com/spindle/spindle/bench/internal/work"
	"github.com/spindle/spindle/pool"
)

// background calls a function from newStep over and over on each of n
// goroutines, until the benchmark ends.
func background(tb testing.TB, n int, newStep func() func()) {
	var wg sync.WaitGroup
	ctx := tb.Context()
	for range n {
		step := newStep()
		wg.Go(func() {
			for ctx.Err() == nil {
				step()
			}
		})
	}
	tb.Cleanup(wg.Wait)
}

func looping(loop forFunc, d time.Duration) func() func() {
	return func() func() {
		n, body := mixLoop(d)
		return func() { loop(n, body) }
	}
}

// beside reports the median and 99th percentile of a delay, while loops run back to back.
func beside(b *testing.B, newProbe func(*testing.B) func() time.Duration) {
	for _, d := range []time.Duration{5 * us, 100 * us} {
		compare(b, size(d), basicImpls, func(b *testing.B, loop forFunc) {
			probe := newProbe(b)
			background(b, 1, looping(loop, d))
			var delays sample.Times
			for b.Loop() {
				delays = append(delays, probe())
			}
			b.ReportMetric(delays.Quantile(0.5), "ns/op")
			b.ReportMetric(delays.Quantile(0.99), "p99-ns")
		})
	}
}

func BenchmarkTimerLateness(b *testing.B) {
	beside(b, func(*testing.B) func() time.Duration {
		return func() time.Duration {
			began := time.Now()
			time.Sleep(ms)
			return time.Since(began) - ms
		}
	})
}

func BenchmarkEcho(b *testing.B) {
	beside(b, func(b *testing.B) func() time.Duration {
		check := func(err error) {
			if err != nil {
				b.Fatal(err)
			}
		}
		listener, err := new(net.ListenConfig).Listen(b.Context(), "tcp", "127.0.0.1:0")
		check(err)
		client, err := new(net.Dialer).DialContext(b.Context(), "tcp", listener.Addr().String())
		check(err)
		server, err := listener.Accept()
		check(err)
		b.Cleanup(func() { _, _, _ = client.Close(), server.Close(), listener.Close() })
		go func() { _, _ = io.Copy(struct{ io.Writer }{server}, struct{ io.Reader }{server}) }()
		message := []byte{0}
		return func() time.Duration {
			time.Sleep(ms)
			began := time.Now()
			_, err := client.Write(message)
			check(err)
			_, err = client.Read(message)
			check(err)
			return time.Since(began)
		}
	})
}

var (
	loadSizes = []time.Duration{us, 20 * us, 500 * us}
	loadImpls = []impl{serial, spindle, pinned}
)

// BenchmarkCallers has 8 goroutines share b.N loops.
func BenchmarkCallers(b *testing.B) {
	for _, d := range loadSizes {
		compare(b, size(d), loadImpls, func(b *testing.B, loop forFunc) {
			b.SetParallelism(max(8/width(), 1))
			b.RunParallel(func(pb *testing.PB) {
				for step := looping(loop, d)(); pb.Next(); {
					step()
				}
			})
		})
	}
}

// BenchmarkBusy runs loops while every P has a goroutine that never blocks.
func BenchmarkBusy(b *testing.B) {
	for _, d := range loadSizes {
		compare(b, size(d), loadImpls, func(b *testing.B, loop forFunc) {
			background(b, width(), looping(serial.start(b), 10*us))
			backToBack(d)(b, loop)
		})
	}
}

// BenchmarkAlternating follows each loop with two plain goroutines, which need
// the Ps that idle workers spin on.
func BenchmarkAlternating(b *testing.B) {
	const loopTime = 300 * us
	compare(b, size(loopTime), slices.Concat(goroutineForms, []impl{spindle, pinned}), func(b *testing.B, loop forFunc) {
		n, body := mixLoop(loopTime)
		each := work.Steps(ms)
		steadily(b, func() {
			loop(n, body)
			var wg sync.WaitGroup
			for range 2 {
				wg.Go(func() { work.Burn(each) })
			}
			wg.Wait()
		})
	})
}

// BenchmarkGarbage runs loops whose caller makes enough garbage to keep the
// collector going, on a heap of 10,000 live objects.
func BenchmarkGarbage(b *testing.B) {
	for _, d := range []time.Duration{20 * us, 500 * us} {
		compare(b, size(d), loadImpls, func(b *testing.B, loop forFunc) {
			n, body := mixLoop(d)
			live, next := make([][]byte, 10_000), 0
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			for b.Loop() {
				loop(n, body)
				for range d / us {
					live[next%len(live)] = make([]byte, 256)
					next++
				}
			}
			runtime.ReadMemStats(&after)
			b.ReportMetric(float64(after.NumGC-before.NumGC)/b.Elapsed().Seconds(), "GC/s")
		})
	}
}

// BenchmarkCollector runs loops beside a goroutine that calls runtime.GC without a break.
func BenchmarkCollector(b *testing.B) {
	for _, d := range []time.Duration{20 * us, 500 * us} {
		compare(b, size(d), loadImpls, func(b *testing.B, loop forFunc) {
			background(b, 1, func() func() { return runtime.GC })
			backToBack(d)(b, loop)
		})
	}
}

func crowdedImpls() []impl {
	many := pool.Workers(8 * width())
	return append(loadImpls[:len(loadImpls):len(loadImpls)],
		spindleWith("spindle-8x", many), spindleWith("spindle-8x-pinned", many, pool.Pinned(affinity.Spread)))
}

// BenchmarkOversubscribed has eight times as many workers as CPUs.
func BenchmarkOversubscribed(b *testing.B) {
	for _, d := range append(loadSizes[:len(loadSizes):len(loadSizes)], 5*ms) {
		compare(b, size(d), crowdedImpls(), backToBack(d))
	}
}

// BenchmarkTwoProcesses runs loops while a second process runs the same ones.
func BenchmarkTwoProcesses(b *testing.B) {
	for _, d := range loadSizes {
		for _, im := range crowdedImpls() {
			variant(b, size(d), im, func(b *testing.B, loop forFunc) {
				twin := exec.CommandContext(b.Context(), os.Args[0], "-test.run=^TestTwin$")
				twin.Env = append(os.Environ(), "TWIN_IMPL="+im.name, "TWIN_SIZE="+d.String())
				ready, err := twin.StdoutPipe()
				if err == nil {
					err = twin.Start()
				}
				if err == nil {
					_, err = ready.Read([]byte{0})
				}
				if err != nil {
					b.Fatal(err)
				}
				b.Cleanup(func() { _ = twin.Wait() })
				backToBack(d)(b, loop)
			})
		}
	}
}

// beTwin makes this the second process of BenchmarkTwoProcesses, for a minute at most.
func beTwin(t *testing.T, name string, d time.Duration) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for _, im := range crowdedImpls() {
		if im.name == name {
			step := looping(im.start(t), d)()
			_, _ = os.Stdout.WriteString("ready\n")
			for ctx.Err() == nil {
				step()
			}
		}
	}
}

func TestTwin(t *testing.T) {
	d, err := time.ParseDuration(os.Getenv("TWIN_SIZE"))
	if err != nil {
		t.Skip("runs only as a child of BenchmarkTwoProcesses")
	}
	beTwin(t, os.Getenv("TWIN_IMPL"), d)
}
