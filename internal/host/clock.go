//go:build !sim

package host

import "time"

// scaleBits gives the rate to 0.1%, and lets readings run for 52 days before they wrap.
const scaleBits = 12

// scale is the nanoseconds in a tick, as a fixed-point number.
var scale = tickScale()

// Skew is added to every reading. Tests change it to make the clock jump.
var Skew time.Duration

// Now reads a clock that is cheap enough to time 100 ns of work. It can jump
// either way after a suspend, so use its readings only through Elapsed and Due.
//
//go:norace
func Now() time.Duration { return time.Duration(ticks()*scale>>scaleBits) + Skew }

// ReadingTime is what timing a call adds to it: about 10 ns, but ten times that under the race
// detector, and microseconds under emulation.
var ReadingTime = func() time.Duration {
	const readings = 16
	least := time.Second
	for range 4 {
		began := Now()
		for range readings {
			Now()
		}
		least = min(least, Elapsed(began, Now())/readings)
	}
	if Race { // Now is not instrumented, but all around it is.
		return 10 * least
	}
	return least
}()
