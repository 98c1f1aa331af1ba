//go:build !windows && !sim

package host

import "time"

var started = time.Now()

// systemClock is the time since the program began. In a synctest bubble it is the bubble's.
func systemClock() time.Duration { return time.Since(started) }
