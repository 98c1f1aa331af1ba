// Package clock tells the time cheaply enough to time a 100 ns piece of work.
//
// Now may run up to twice too fast or slow, which is good enough for
// scheduling. A Rate corrects a span for display.
package clock

import (
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"time"
)

var (
	epoch    = time.Now()
	epochNow = Now()
)

// recent is how long after a verified reading the next are believed. A bubble's
// clock would have to be set to this very millisecond to pass for one.
const recent = time.Millisecond

var verified atomic.Int64

// Uptime returns the real time since the program began. Inside a
// testing/synctest bubble it cannot be known, and bubbled is true.
func Uptime() (d time.Duration, bubbled bool) {
	d = time.Since(epoch)
	if uint64(int64(d)-verified.Load()) > uint64(recent) {
		if InBubble() {
			return d, true
		}
		verified.Store(int64(d))
	}
	return d, false
}

// Bubble returns the number of the caller's synctest bubble, or 0 outside any.
func Bubble() (id uint64) {
	if _, bubbled := Uptime(); !bubbled {
		return 0
	}
	var header [128]byte
	_, number, _ := strings.Cut(string(header[:runtime.Stack(header[:], false)]), "synctest bubble ")
	_, _ = fmt.Sscanf(number, "%d", &id)
	return max(id, 1)
}

// InBubble reports whether the caller is inside a testing/synctest bubble,
// the only place where time.Now has no monotonic reading.
func InBubble() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal would ignore the monotonic reading.
}

// Rate is real time for each unit of Now.
type Rate float64

// Calibrate measures the rate over the program's life so far.
func Calibrate() Rate {
	if uptime, bubbled := Uptime(); !bubbled && uptime > 0 {
		return Rate(uptime) / Rate(max(Now()-epochNow, 1))
	}
	return 1
}

// Exact converts a difference of Now readings to real time.
func (r Rate) Exact(d time.Duration) time.Duration { return time.Duration(Rate(d) * r) }
