package cost

import (
	"math"
	"time"
)

// Cutter sizes the pieces of one participant.
type Cutter struct {
	Tally
	kind     Kind
	known    bool
	moved    bool    // The next piece is the first of a stolen range.
	solved   bool    // setup is what its first range has shown.
	home     int32   // The units in a share.
	forecast float32 // Nanoseconds for a unit, on average.
	warmUp   float32
	share    time.Duration // The forecast for a share.
	setup    time.Duration // From earlier calls.
	last     int           // The units of the last piece,
	took     time.Duration // and its time.
}

// Cutter returns the starting state for each participant, when so many units are
// dealt into so many shares.
func (h *History) Cutter(c *Call, p *Plan, units, shares int) Cutter {
	if p.Scout { // The pieces are for all who may come.
		shares = p.Width
	} else if c.Kind == Items { // One who starts alone looks at the clock as often as a loop that runs alone.
		shares = max(shares, 2)
	}
	return Cutter{
		kind: c.Kind, known: h.Known(), setup: h.setup, warmUp: float32(h.largeWarmUp()), home: int32(units / shares),
		share: p.Work / time.Duration(shares), forecast: float32(p.Work) / float32(units),
	}
}

// Observe notes a piece that has run.
func (c *Cutter) Observe(units int, took time.Duration) {
	c.Count(units, took)
	c.last, c.took, c.moved = units, took, false
}

// Moved notes a steal. The new range may cost anything, which must not pass for a set-up.
func (c *Cutter) Moved() {
	c.moved = true
	if c.solvable() {
		c.setup, _ = c.costs()
		c.solved = true
	}
}

func (c *Cutter) solvable() bool {
	return c.kind == Ranges && !c.solved && c.Units > c.Pieces && c.Pieces > 1
}

// costs returns the best guess at the set-up, and the higher of the forecast and the
// latest unit cost, so that a heavy stretch is never one piece.
func (c *Cutter) costs() (setup time.Duration, unit float32) {
	if setup = min(c.setup, c.Shortest); c.solvable() {
		// A short one may be only the cache misses of a first piece.
		if own := c.Tally.setup(c.Shortest, c.Units); own < setup || own > minTail || c.setup == 0 {
			setup = own
		}
	}
	if recent := float32(c.took-setup) / float32(c.last); recent > c.forecast {
		return setup, recent
	}
	return setup, c.forecast
}

// unitsIn is how many units, at least one, take the given time.
func unitsIn(d time.Duration, each float32) int {
	if n := float32(d) / each; n < maxUnits {
		return max(int(n), 1)
	}
	return maxUnits
}

const maxUnits = math.MaxInt32 / growth

// least is the smallest piece that is worth its set-up.
func (c *Cutter) least(setup time.Duration, unit float32) int {
	return unitsIn(max(setupsPerPiece*max(setup, time.Duration(c.warmUp)), minTail, c.share/piecesPerShare/growth), unit)
}

// Next sizes a piece when so many units are left. Where cutting is free, none is
// longer than a turn, so that urgent work soon gets its workers.
func (c *Cutter) Next(left int) int {
	if c.kind != Ranges {
		_, unit := c.costs()
		return min(c.next(left), unitsIn(Turn, unit))
	}
	if spare := MaxPieces - c.Pieces; spare <= looks { // These must get through the range.
		return max(c.next(left), (left-1)/spare+1)
	}
	return c.next(left)
}

// next starts with one unit and then takes more, which together show the set-up.
func (c *Cutter) next(left int) int {
	most := left
	if c.kind == Items {
		most = min(left, int(c.home)/(looks/2)+1)
	}
	if c.Pieces == 0 && (c.kind != Blocks || !c.known) {
		return 1
	}
	if c.Brief() && (c.kind != Ranges || c.Pieces > 1) {
		return most
	}
	setup, unit := c.costs()
	if c.moved { // It may be as heavy as anything so far.
		unit = max(unit, float32(c.slowest-c.Shortest))
	}
	slice, least := max(int(c.home)/piecesPerShare, unitsIn(minPiece, unit)), c.least(setup, unit)
	n := min(slice, left/2)
	switch {
	case c.moved && c.Busy < max(c.share/change, minPiece): // Its owner cannot have found it as cheap as this share was.
		if n = 1; setup < minTail/change {
			return n
		}
	case !c.known:
		n = min(n, c.last*growth)
	case c.Pieces > 0 && float32(c.took)*growth < c.forecast*float32(c.last):
		n = change * slice // The cost lies elsewhere, and will need the pieces.
	default:
		n = min(n, unitsIn(max(c.share/piecesPerShare, (c.Busy-c.share)/growth, minPiece), unit))
	}
	if n = max(n, least); left-n < least {
		return most
	}
	if c.kind == Ranges && c.Pieces == 1 {
		n = max(n, 2)
	}
	return min(n, most)
}

// Prompt is Next for a loop that must stop soon after it is told to, and within the time that
// it has. It returns the units to run before the clock is read again, and the most in one piece.
// It trusts no history, and a piece has no more than a sixteenth of all units unless set-up
// forces it. A slow first piece looks like a set-up, so that is not trusted far either.
func (c *Cutter) Prompt(left, all int, within time.Duration) (stretch, piece int) {
	if c.Pieces == 0 {
		return 1, 1
	}
	most := min(c.last, maxUnits/looks) * looks
	piece = (all-1)/looks + 1
	stretch = min(most, piece*(looks/4))
	if c.took > minPiece/looks {
		setup, unit := c.costs()
		least := max(unitsIn(setupsPerPiece*setup, unit), 3-c.Pieces)
		stretch = max(min(stretch, unitsIn(minPiece, unit)), least)
		if setup > minPiece/looks {
			piece = max(piece, least)
		}
		stretch = min(stretch, most, unitsIn(within, float32(c.took)/float32(c.last)))
	}
	return min(stretch, left), piece
}

// Steal is the units to take from a participant that has so many left.
func (c *Cutter) Steal(left int) int {
	if c.kind == Ranges && c.Pieces > 0 && left < 2*c.least(c.costs()) {
		return left
	}
	return left - left/2
}

// Spent reports whether the participant has too few pieces left to start another range.
func (c *Cutter) Spent() bool { return c.kind == Ranges && c.Pieces > MaxPieces-looks }

// Brief reports whether the loop is too short for a steal to pay, as far as is known.
func (c *Cutter) Brief() bool { return c.known && max(c.share, c.Busy/2) < minPiece }

// Forecast is the time that so many units are expected to take. In a first call it is unbounded.
func (c *Cutter) Forecast(units int) time.Duration {
	if !c.known {
		return time.Hour
	}
	_, unit := c.costs()
	return TimeOf(units, unit)
}

// Remaining is the time that so many units will take, once this call has given some
// evidence. A first call of a few units cannot wait for that.
func (c *Cutter) Remaining(left int) time.Duration {
	switch {
	case !c.known && c.home <= Radix:
		return time.Hour
	case c.Busy < minPiece:
		return 0
	}
	if c.took < minTail { // So short a piece may have been mostly cache misses.
		return TimeOf(left, c.forecast)
	}
	_, unit := c.costs()
	return TimeOf(left, unit)
}
