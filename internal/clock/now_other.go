//go:build purego || !amd64

package clock

import "time"

// Now returns a monotonic time. It stands still inside a synctest bubble.
func Now() time.Duration { return time.Since(epoch) }
