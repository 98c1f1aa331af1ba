// Package generated draws loops of many kinds from a seed. A [Loop] is plain
// data, so it can be simulated as well as run.
package generated

import (
	"fmt"
	"time"
)

// Arrival is what the caller does before each call.
type Arrival string

// The kinds of arrival.
const (
	BackToBack Arrival = "back-to-back"
	AfterWork  Arrival = "after-work" // Serial work, for the loop's Gap.
	FromIdle   Arrival = "from-idle"  // Sleep, for the loop's Gap.
)

// Loop describes a loop and how it is called.
type Loop struct {
	Index   int           // Its place among the loops of its seed.
	N       int           // Iterations.
	Serial  time.Duration // One call of the body on all of them: Setup + Cost(0, N).
	Setup   time.Duration // Paid by every call of the body.
	Shape   Shape
	Arrival Arrival
	Gap     time.Duration // Between calls.
	Wrapped bool          // Its body cannot be told from those of the other wrapped loops.

	profile profile
}

// Cost is the time of the iterations [lo, hi), without Setup. The costs of
// adjacent pieces add up exactly.
func (l *Loop) Cost(lo, hi int) time.Duration { return l.profile.before(hi) - l.profile.before(lo) }

// Perfect is a lower bound on the time on so many cores: one set-up, and an even share
// of the rest or the costliest iteration.
func (l *Loop) Perfect(cores int) time.Duration {
	longest := l.Cost(0, l.N) / time.Duration(cores)
	for i, s := range l.profile[1:] {
		if before := l.profile[i]; s.start > before.start {
			longest = max(longest, time.Duration(before.each))
		}
	}
	return l.Setup + longest
}

func (l *Loop) String() string {
	arrival, closure := string(l.Arrival), "own"
	if l.Arrival != BackToBack {
		arrival += fmt.Sprintf("(%v)", l.Gap.Round(time.Microsecond))
	}
	if l.Wrapped {
		closure = "wrapped"
	}
	return fmt.Sprintf("loop %d: n=%d serial=%v setup=%.0f%% %s %s %s",
		l.Index, l.N, l.Serial, 100*float64(l.Setup)/float64(l.Serial), l.Shape, arrival, closure)
}
