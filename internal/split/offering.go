package split

import (
	"time"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
)

// offerRest asks for guests if so many steps are worth them, and reports whether it did.
func (l *loop) offerRest(s *share, left int) bool {
	work, measured := s.cutter.Remaining(left), s.cutter.Pieces > 0
	if work == 0 && !measured {
		work = l.hearsay(s, left)
	}
	guests := min(cost.Hands(work, &l.call)-1, left, l.call.Width-1, cost.Radix)
	if measured && work > 0 && (guests > 0 || host.Peek(&l.stepTime) == 0) {
		host.Poke(&l.stepTime, float32(work)/float32(left))
	}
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

// hearsay lets a newcomer go by what the last to send for guests had measured. If a scout
// is late, and nobody has anything to show yet, their first units must be long.
func (l *loop) hearsay(s *share, left int) time.Duration {
	if each := host.Peek(&l.stepTime); each > 0 {
		return cost.TimeOf(left, each)
	}
	if l.began != 0 && s != &l.shares[0] && host.Due(l.began, cost.BriefSpin, host.Now()) {
		return s.cutter.Forecast(left)
	}
	return 0
}

func (l *loop) askFor(guests, reach, seat int) {
	l.pool.Offer(&l.offer, l.entry, l.scope, guests, reach, seat)
}
