//go:build sim

// Package simulated runs loops on the simulator, by Spindle and by two models of rivals.
package simulated

import (
	"time"

	"github.com/spindle/spindle/bench/generated"
	"github.com/spindle/spindle/internal/atomic"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sim"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/pool"
)

// For runs body over pieces of [0, n).
type For func(n int, body func(lo, hi int))

// Impl is a way to run loops. Start is called inside a simulation.
type Impl struct {
	Name  string
	Start func(width int) (loop For, stop func())
}

// The implementations.
var (
	Spindle = Impl{"spindle", func(width int) (For, func()) {
		p, _ := pool.New(pool.Workers(width))
		return func(n int, body func(lo, hi int)) { parallel.For(n, body, parallel.On(p)) }, p.Close
	}}
	// Goroutines starts an even split and waits.
	Goroutines = Impl{"goroutines", func(width int) (For, func()) {
		return func(n int, body func(lo, hi int)) {
			var wg sim.WaitGroup
			for i, parts := 0, min(width, n); i < parts; i++ {
				wg.Go(func() { body(n*i/parts, n*(i+1)/parts) })
			}
			wg.Wait()
		}, func() {}
	}}
	// Broadcast has workers that always spin on one command word, and count down one counter.
	Broadcast = Impl{"broadcast", startBroadcast}
)

type broadcast struct {
	command atomic.Int64
	n       int
	body    func(lo, hi int) // nil to stop.
	_       host.Pad
	active  atomic.Int64
	_       host.Pad
}

func startBroadcast(width int) (For, func()) {
	b := new(broadcast)
	part := func(i int) {
		if lo, hi := b.n*i/width, b.n*(i+1)/width; lo < hi {
			b.body(lo, hi)
		}
	}
	for i := 1; i < width; i++ {
		sim.Go(i, func() {
			for command, more := int64(1), true; more; command++ {
				for b.command.Load() != command {
					sim.Pause()
				}
				part(i)
				more = b.body != nil
				b.active.Dec()
			}
		})
	}
	loop := func(n int, body func(lo, hi int)) {
		b.n, b.body = n, body
		b.active.Store(int64(width - 1))
		b.command.Inc()
		for part(0); b.active.Load() != 0; {
			sim.Pause()
		}
	}
	return loop, func() { loop(0, nil) }
}

// Workload is a loop, and how it is called.
type Workload struct {
	N     int
	Cost  func(lo, hi int) time.Duration // Of one call of the body.
	Pause func()                         // Before each call, or nil.
}

// Even is a loop of 65,536 like iterations that takes so long serially.
func Even(serial time.Duration) Workload {
	const n = 1 << 16
	return Workload{N: n, Cost: func(lo, hi int) time.Duration {
		return serial*time.Duration(hi)/n - serial*time.Duration(lo)/n
	}}
}

// FirstHundredth is Even with all its cost in the first 1% of the range.
func FirstHundredth(serial time.Duration) Workload {
	const n, heavy = 1 << 16, 655
	return Workload{N: n, Cost: func(lo, hi int) time.Duration { return serial * time.Duration(min(hi, heavy)-min(lo, heavy)) / heavy }}
}

// Rising is a loop over the 4,096 rows of a triangle.
func Rising(serial time.Duration) Workload {
	const n = 1 << 12
	return Workload{N: n, Cost: func(lo, hi int) time.Duration { return serial * time.Duration(hi*hi-lo*lo) / (n * n) }}
}

// Uneven is a machine whose cores are not alike, and how many fast ones they amount to.
type Uneven struct {
	Name string
	sim.Machine
	Speed float64
}

// UnevenServers returns the ways in which one of 64 cores may be uneven.
func UnevenServers() []Uneven {
	slow, half, absent := sim.Server(64), sim.Server(64), sim.Server(64)
	slow.Slowness = func(core int) float64 {
		if core == 20 {
			return 3
		}
		return 1
	}
	half.Slowness = func(core int) float64 { return float64(1 + core/32) }
	absent.Gone = []sim.Absence{{Core: 16, From: 0, Until: 4 * time.Millisecond}}
	return []Uneven{{"one-slow", slow, 63 + 1.0/3}, {"half-slow", half, 48}, {"one-absent", absent, 63}}
}

// Generated is the workload of a generated loop.
func Generated(l *generated.Loop) Workload {
	return Workload{N: l.N, Cost: func(lo, hi int) time.Duration { return l.Setup + l.Cost(lo, hi) }, Pause: func() {
		if l.Arrival == generated.FromIdle {
			sim.Sleep(l.Gap)
		} else {
			sim.Work(l.Gap)
		}
	}}
}

// FromIdle is w with a sleep of 2 ms before each call.
func (w Workload) FromIdle() Workload {
	w.Pause = func() { sim.Sleep(2 * time.Millisecond) }
	return w
}

// Result is the mean of the timed calls.
type Result struct {
	Time      time.Duration
	Transfers int
}

// Measure times so many calls on so many of a machine's cores, after the untimed ones.
func Measure(m sim.Machine, im Impl, width int, w Workload, untimed, calls int) (r Result, err error) {
	err = m.Run(func() {
		loop, stop := im.Start(width)
		defer stop()
		body := func(lo, hi int) { sim.Work(w.Cost(lo, hi)) }
		for call := range untimed + calls {
			if w.Pause != nil {
				w.Pause()
			}
			began, before := sim.Elapsed(), sim.Transfers()
			if loop(w.N, body); call >= untimed {
				r.Time += sim.Elapsed() - began
				r.Transfers += sim.Transfers() - before
			}
		}
	})
	return Result{r.Time / time.Duration(calls), r.Transfers / calls}, err
}

// Settled measures Spindle on a loop back to back, once it has learnt it and woken its workers.
func Settled(m sim.Machine, w Workload) (Result, error) {
	calls := min(max(int(2*time.Millisecond/(w.Cost(0, w.N)/time.Duration(m.Cores)+time.Microsecond)), 20), 300)
	return Measure(m, Spindle, m.Cores, w, calls, calls/2)
}
