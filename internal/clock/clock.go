// Package clock tells the time cheaply enough to time a 100 ns piece of work.
//
// Now may run up to twice too fast or slow, which is good enough for
// scheduling. Exact corrects a span for display.
package clock

import "time"

var (
	epoch    = time.Now()
	epochNow = Now()
)

// plausibleUptime bounds what time.Since(epoch) gives outside a synctest
// bubble, whose clock starts in the year 2000.
const plausibleUptime = 365 * 24 * time.Hour

// Uptime returns the real time since the program began. Inside a
// testing/synctest bubble it cannot be known, and bubbled is true.
func Uptime() (d time.Duration, bubbled bool) {
	d = time.Since(epoch)
	return d, uint64(d) > uint64(plausibleUptime) && InBubble()
}

// InBubble reports whether the caller is inside a testing/synctest bubble,
// the only place where time.Now has no monotonic reading.
func InBubble() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal would ignore the monotonic reading.
}

// Exact returns a function that converts a difference of Now readings to real time.
func Exact() func(time.Duration) time.Duration {
	rate := 1.0
	if uptime, bubbled := Uptime(); !bubbled && uptime > 0 {
		rate = float64(uptime) / float64(max(Now()-epochNow, 1))
	}
	return func(d time.Duration) time.Duration { return time.Duration(float64(d) * rate) }
}
