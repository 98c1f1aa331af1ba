package cost

import (
	"math"
	"time"

	"github.com/spindle/spindle/internal/host"
)

// Watch says how a participant whose part cannot be stolen finds out that the loop has turned
// heavy. It looks at the clock after the First so many units, and then after each Next so many,
// unless those are 0. The forecast is wrong if it has then passed the Limit, which leaves
// room for cold caches.
type Watch struct {
	First, Next int
	Limit       time.Duration
}

// Watch returns that of each of so many participants, given the forecast of Serial.
func (h *History) Watch(c *Call, hands int, serial time.Duration) Watch {
	if c.Kind == Items {
		return Watch{1, (c.Units-1)/(looks/2*max(hands, 2)) + 1, change*serial + minPiece}
	}
	return Watch{int(h.probe), 0, serial + minPiece}
}

// Watches reports whether every part of a loop that is not cut has a Watch. That takes separate
// items, or else a few hands, short of the plan, with parts beside which a reading of the clock is nothing.
func (p *Plan) Watches(c *Call, hands int) bool {
	if c.Kind == Items {
		return c.Units > hands
	}
	return hands <= Radix/2 && hands < p.Width && p.Work >= time.Duration(hands)*minPiece
}

// Unwatched is the most units in a part that runs without a Watch. Otherwise a probe
// is worth its cost only where a part is far longer than an even one.
func (p *Plan) Unwatched(c *Call, hands int) int {
	if p.Watches(c, hands) {
		return 0
	}
	return max(c.Units/hands*change, piecesPerShare)
}

// planProbe sizes the first piece of the next call that runs alone.
func (h *History) planProbe(c *Call) {
	switch {
	case c.Units <= 2 || c.unsolvable() && h.trial: // No help could come for the one unit left, or one piece must be timed.
		h.probe = 0
	case h.Surveys(c):
		h.probe = 1
	case h.setup <= max(h.Serial(c)/piecesPerShare, HandOff, looks*host.ReadingTime): // A measured set-up includes a reading.
		h.probe = int32(min(max(c.Units/piecesPerShare, 1), math.MaxInt32))
	default:
		h.probe = 0
	}
}
