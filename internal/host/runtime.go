//go:build !sim

package host

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"time"
)

//nolint:revive // They are documented in package sync.
type (
	Mutex = sync.Mutex
	Cond  = sync.Cond
	Pool  = sync.Pool
)

// Go starts a goroutine for the worker of that index.
func Go(_ int, fn func()) { go fn() }

// Expose follows the last of some wakes. That goroutine is next in line on this P, where
// other Ps leave it for about 100 µs. A second one pushes it into the open.
func Expose() { go func() {}() }

// Yield lets other goroutines run.
func Yield() { runtime.Gosched() }

// Sleep is time.Sleep.
func Sleep(d time.Duration) { time.Sleep(d) }

// AfterFunc is time.AfterFunc, and returns the timer's Stop.
func AfterFunc(d time.Duration, fn func()) (stop func() bool) { return time.AfterFunc(d, fn).Stop }

// Procs is GOMAXPROCS, which takes the scheduler's lock to read.
func Procs() int { return runtime.GOMAXPROCS(0) }

// CPUs is runtime.NumCPU.
func CPUs() int { return runtime.NumCPU() }

// IntN is a random number below n.
func IntN(n int) int { return rand.IntN(n) }

// AtStart registers a function that resets global state before each simulation.
func AtStart(func()) {}

// Parker is a token that one goroutine sleeps for.
type Parker struct {
	token chan struct{}
	timer *time.Timer
}

// NewParker must be called by that goroutine, outside any synctest bubble.
func NewParker() *Parker { return &Parker{make(chan struct{}, 1), time.NewTimer(time.Hour)} }

// Unpark hands over the token, which must not be there already.
func (p *Parker) Unpark() { p.token <- struct{}{} }

// Park takes the token, and reports false if the time-out comes first. 0 is none.
func (p *Parker) Park(timeout time.Duration) bool {
	if p.timer.Stop(); timeout > 0 {
		p.timer.Reset(timeout)
	}
	select {
	case <-p.token:
		p.timer.Stop()
		return true
	case <-p.timer.C:
		return false
	}
}
