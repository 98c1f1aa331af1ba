package parallel

import (
	"time"

	"github.com/spindle/spindle/internal/clock"
)

const (
	// unaidedAfter is how many loops in a row must go without help before short
	// ones stop asking. A worker that merely yields misses one or two.
	unaidedAfter = 4
	// maxUnaided is the longest they then stop for, which keeps the 300 ns that
	// asking costs under 1%.
	maxUnaided = 40 * time.Microsecond
	// maxSolitary is the longest loop that ever stops asking.
	maxSolitary = 15 * time.Microsecond
	// unprofitableFor is how long loops run alone once sharing has proved slower,
	// as it does for 1 µs between chiplets. Trying again costs a wake.
	unprofitableFor = 5 * time.Millisecond
)

// solitude lets short loops run alone for a while, when asking for help is futile.
type solitude struct {
	below   float32 // Serial nanoseconds, or 0 when it does not apply.
	until   time.Duration
	streak  int           // Loops in a row without help.
	skipped time.Duration // Work that did not ask, for the next request to report.
}

// covers reports whether a loop, whose serial time is under s.below, should run alone.
func (s *solitude) covers(total float32, now time.Duration) bool {
	left := s.until - now
	if left > 0 && left <= unprofitableFor {
		s.skipped = min(s.skipped+time.Duration(total), maxUnaided)
		return true
	}
	if s.below = 0; left < -maxSolitary {
		s.skipped = 0
	}
	return false
}

func (s *solitude) aided() { s.streak = 0 }

func (s *solitude) unaided() {
	if s.streak = min(s.streak+1, int(maxUnaided/minShared)); s.streak >= unaidedAfter {
		s.below, s.until = float32(maxSolitary), clock.Now()+time.Duration(s.streak)*minShared
	}
}

func (s *solitude) unprofitable(serial time.Duration) {
	s.below, s.until = float32(min(serial+serial/4, maxSolitary)), clock.Now()+unprofitableFor
}

// unreported returns, once, the work that ran without asking.
func (s *solitude) unreported() (skipped time.Duration) {
	skipped, s.skipped = s.skipped, 0
	return skipped
}
