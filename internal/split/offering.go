package split

import (
	"time"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
)

// offerRest asks for guests if so many steps are worth them, and reports whether it did.
func (l *loop) offerRest(s *share, left int) bool {
	work := s.cutter.Remaining(left)
	if l.began != 0 {
		work = l.scout(s, left, work)
	}
	guests := min(cost.Hands(work, &l.call)-1, left, l.call.Width-1, cost.Radix)
	if guests < 1 {
		return false
	}
	l.hungry.Store(false)
	seat := l.seat
	if !l.shares[0].owned.Load() {
		seat = -1 // The caller is only waiting.
	}
	l.askFor(guests, cost.Reach(work, l.call.Cores, l.extent), seat)
	return true
}

// scout lets a newcomer to a first call go by what others have measured. If it is late, and
// nobody has anything to show yet, their first units must be long.
func (l *loop) scout(s *share, left int, measured time.Duration) time.Duration {
	switch each := host.Peek(&l.stepTime); {
	case measured > 0:
		host.Poke(&l.stepTime, float32(measured)/float32(left))
	case s.cutter.Pieces > 0 || s == &l.shares[0]:
	case each > 0:
		return cost.TimeOf(left, each)
	case host.Due(l.began, cost.BriefSpin, host.Now()):
		return s.cutter.Forecast(left)
	}
	return measured
}

func (l *loop) askFor(guests, reach, seat int) {
	l.pool.Offer(&l.offer, l.entry, l.scope, guests, reach, seat)
}
