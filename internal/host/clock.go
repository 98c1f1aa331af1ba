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
