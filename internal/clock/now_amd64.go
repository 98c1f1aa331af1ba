//go:build !purego

package clock

import "time"

func rdtsc() uint64

// Now returns a rough monotonic time. It takes the time-stamp counter to run
// at 2.67 GHz, which spares a calibration at start-up.
func Now() time.Duration { return time.Duration(rdtsc() >> 3 * 3) }
