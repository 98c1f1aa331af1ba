//go:build sim

//nolint:revive // Each name is documented where the real machine provides it.
package host

import (
	"time"
	"unsafe"

	"github.com/spindle/spindle/internal/sim"
)

type (
	Mutex  = sim.Mutex
	Cond   = sim.Cond
	Pool   = sim.Pool
	Parker = sim.Parker
)

const (
	ReadingTime         = 11 * time.Nanosecond
	QuickIDs, ReusesIDs = true, true
)

// Now starts late, as a real clock does, so that a reading of 0 is long ago.
func Now() time.Duration { return sim.Now() + time.Hour }

func Pause()                        { sim.Pause() }
func PrepareRead(p unsafe.Pointer)  { sim.Prefetch(p, false) }
func PrepareWrite(p unsafe.Pointer) { sim.Prefetch(p, true) }
func Go(worker int, fn func())      { sim.Go(worker, fn) }
func Yield()                        { sim.Yield() }
func Sleep(d time.Duration)         { sim.Sleep(d) }
func Procs() int                    { return sim.Cores() }
func CPUs() int                     { return sim.Cores() }
func IntN(n int) int                { return sim.IntN(n) }
func AtStart(reset func())          { sim.AtStart(reset) }
func NewParker() *Parker            { return new(Parker) }
func Goroutine() GoroutineID        { return GoroutineID(sim.Thread()) }
func Locality() uint64              { return uint64(sim.Thread()) }

func AfterFunc(d time.Duration, fn func()) (stop func() bool) { return sim.AfterFunc(d, fn) }

// YieldThread has only its cost, since no two threads share a core.
func YieldThread() { sim.Work(900 * time.Nanosecond) }

// The simulated machine has no use for these.

func Expose()                 {}
func PollNetwork()            {}
func StopPolling()            {}
func InBubble() bool          { return false }
func Bubble() uint64          { return 0 }
func CPUWord() (uint32, bool) { return 0, false }
