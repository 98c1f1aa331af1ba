// Package sim is a machine that runs goroutines in virtual time, one at a time. Under
// the build tag sim, packages host and atomic call it, so the engine runs on it unchanged.
//
// It models cores, the cache lines of atomic variables, and wakes. It leaves out plain
// memory, bandwidth, SMT, interrupts, preemption and the collector. One simulation runs
// at a time, and its goroutines must block only by way of this package.
package sim

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

// Machine describes the hardware, and how to schedule it.
type Machine struct {
	Cores             int
	Group, Socket     int           // The cores that share a cache, and those in a socket.
	Near, Far, Remote time.Duration // A miss within a group, between groups, and between sockets.
	Arrival           time.Duration // From a wake until the goroutine runs.
	Slowness          func(core int) float64
	Gone              []Absence

	Schedule Schedule
	Seed     uint64
}

// Absence takes a core away for a while, as a hypervisor may.
type Absence struct {
	Core        int
	From, Until time.Duration
}

// Schedule says what decides who runs next.
type Schedule int

const (
	// Timed lets the costs of the machine decide.
	Timed Schedule = iota
	// Random gives each step a random cost, which is now and then very long.
	Random
	// Ranked gives each goroutine a priority, which sets how many steps it takes for one of
	// the next lower, and demotes the running one at a few random steps.
	Ranked
)

// Server returns a machine with groups of 8 cores, and sockets of 128.
func Server(cores int) Machine {
	return Machine{Cores: cores, Group: 8, Socket: 128, Near: 25, Far: 130, Remote: 250, Arrival: 25 * time.Microsecond}
}

// The costs that all machines share. The first four were measured on a Zen 3 core. The
// simulator cannot see plain instructions, so those of a call are spread over its readings
// of the clock, which take 11 ns themselves.
const (
	accessTime = 2 * time.Nanosecond
	fenceTime  = 3 * time.Nanosecond // For a write, on top.
	clockTime  = 27 * time.Nanosecond
	pauseTime  = 27 * time.Nanosecond
	switchTime = 100 * time.Nanosecond
	wakeTime   = 5 * time.Microsecond // For the waker.

	maxSteps = 1 << 32
	// maxRandomSteps is lower, so that a livelock is soon reported.
	maxRandomSteps = 1 << 25
)

// world is one simulation.
type world struct {
	Machine
	rng       *rand.Rand
	ready     timeline
	running   *thread
	occupants []*thread // By core.
	runQueue  []*thread // Those that wait for a core.
	lines     map[uintptr]*line
	runtime   line // The lock of the Go scheduler.
	threads   int  // Ever started.
	live      int
	steps     uint64
	transfers int
}

var (
	w       *world
	atStart []func()
)

// AtStart registers a function that resets some global state before each simulation.
func AtStart(reset func()) { atStart = append(atStart, reset) }

// ErrHang is returned when goroutines remain and none can run, or none ever stops.
var ErrHang = errors.New("sim: hang")

// Run calls main on the first core, and returns when every goroutine has ended. The
// same machine, seed and program give the same run.
func (m Machine) Run(main func()) error {
	for _, reset := range atStart {
		reset()
	}
	w = &world{Machine: m, rng: rand.New(rand.NewPCG(m.Seed, 0)), occupants: make([]*thread, m.Cores), lines: map[uintptr]*line{}}
	defer func() { w = nil }()
	w.seat(w.newThread(main), 0, 0)
	for len(w.ready) > 0 {
		if w.steps > maxSteps || m.Schedule != Timed && w.steps > maxRandomSteps {
			return fmt.Errorf("%w: still running after %d steps", ErrHang, w.steps)
		}
		w.resume(w.ready.pop())
	}
	if w.live > 0 {
		return fmt.Errorf("%w: %d goroutines are blocked for good", ErrHang, w.live)
	}
	return nil
}

// Cores is the number of cores, or 1 outside a simulation.
func Cores() int {
	if w == nil {
		return 1
	}
	return w.Cores
}

// Now reads the clock, which takes time.
func Now() time.Duration {
	w.step(clockTime)
	return Elapsed()
}

// Elapsed is the time since the simulation began. Reading it costs nothing.
func Elapsed() time.Duration { return w.running.now }

// Work is what a body calls in place of computing for so long on a fast core.
func Work(d time.Duration) {
	w.step(d)
	w.sync()
}

// Transfers counts the cache misses so far.
func Transfers() int { return w.transfers }

// IntN is a random number below n that follows from the seed.
func IntN(n int) int { return w.rng.IntN(n) }
