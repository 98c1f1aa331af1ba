package generated

import (
	"time"

	"github.com/spindle/spindle/bench/internal/work"
)

// Body returns a body that takes Setup + Cost(lo, hi). It reads no clock and
// writes nothing. The bodies of all loops have one code address.
//
//go:noinline
func (l *Loop) Body() func(lo, hi int) {
	work.Steps(0) // Calibrate now, and not in the first call.
	return func(lo, hi int) { work.Burn(work.Steps(l.Setup + l.Cost(lo, hi))) }
}

// Pause spends the gap before a call.
func (l *Loop) Pause() {
	switch l.Arrival {
	case AfterWork:
		work.Burn(work.Steps(l.Gap))
	case FromIdle:
		time.Sleep(l.Gap)
	}
}
