package cost

import (
	"math"
	"time"
)

// Tally sums up pieces that have run.
type Tally struct {
	Busy, Shortest time.Duration
	Units, Pieces  int
}

// Piece is the tally of one piece.
func Piece(units int, took time.Duration) Tally { return Tally{took, took, units, 1} }

// Add counts other pieces too.
func (t *Tally) Add(other Tally) {
	if t.Pieces == 0 || other.Pieces > 0 && other.Shortest < t.Shortest {
		t.Shortest = other.Shortest
	}
	t.Busy += other.Busy
	t.Units += other.Units
	t.Pieces += other.Pieces
}

// Cutter sizes the pieces of one participant.
type Cutter struct {
	Tally
	kind     Kind
	known    bool
	slice    int           // The units that cut a share finely enough.
	share    time.Duration // The forecast for a share.
	forecast float32       // Nanoseconds for a unit, on average.
	recent   float32       // The same in the last piece.
	last     int           // Its units.
	setup    time.Duration
}

// Cutter returns the starting state for each participant, when so many units are
// dealt into so many shares.
func (h *History) Cutter(c *Call, p *Plan, units, shares int) Cutter {
	return Cutter{
		kind: c.Kind, known: h.Known(), setup: h.setup, slice: max(units/shares/piecesPerShare, 1),
		share: p.Work / time.Duration(shares), forecast: float32(p.Work) / float32(units),
	}
}

// Observe notes a piece that has run.
func (c *Cutter) Observe(units int, took time.Duration) {
	c.Add(Piece(units, took))
	if c.setup = min(c.setup, c.Shortest); c.kind == Ranges && c.Units > c.Pieces && c.Pieces > 1 {
		c.setup = setupOf(c.Shortest, c.Busy, c.Units, c.Pieces)
	}
	c.last, c.recent = units, float32(took-c.setup)/float32(units)
}

// unit is the higher of the two costs, so that a heavy stretch is never one piece.
func (c *Cutter) unit() float32 {
	if c.recent > c.forecast {
		return c.recent
	}
	return c.forecast
}

// unitsIn is how many units, at least one, take the given time.
func (c *Cutter) unitsIn(d time.Duration) int {
	if n := float32(d) / c.unit(); n < math.MaxInt32/growth {
		return max(int(n), 1)
	}
	return math.MaxInt32 / growth
}

// least is the smallest piece that is worth its set-up.
func (c *Cutter) least() int {
	return c.unitsIn(max(setupsPerPiece*c.setup, minTail, c.share/piecesPerShare/growth))
}

// Next sizes a piece when so many units are left. The first is one unit and the
// second more, which together show the set-up.
func (c *Cutter) Next(left int) int {
	if c.Pieces == 0 && (c.kind != Blocks || !c.known) {
		return 1
	}
	least := c.least()
	n := max(c.slice, c.unitsIn(minPiece))
	if !c.known {
		n = min(n, c.last*growth)
	} else if c.Busy < change*c.share {
		n = min(n, c.unitsIn(max(c.share/piecesPerShare, minPiece)))
	}
	n = max(min(n, left/2), least)
	if left-n < least {
		n = left
	}
	switch {
	case c.Pieces >= MaxPieces-looks:
		n = max(n, left/(MaxPieces-c.Pieces))
	case c.kind == Items:
		n = min(n, c.slice*piecesPerShare*2/looks, max(c.Units+left+looks/2-1, looks/2)/(looks/2))
	case c.kind == Ranges && c.Pieces == 1:
		n = max(n, 2)
	}
	return min(n, left)
}

// Prompt is Next for a loop that must stop soon after it is told to. It trusts no
// history, and takes no more than a sixteenth of all units unless set-up forces it.
func (c *Cutter) Prompt(left, all int) int {
	if c.Pieces == 0 {
		return 1
	}
	n := min(c.unitsIn(SpinTime), c.last*growth*growth, (all-1)/looks+1)
	if c.setup > minTail {
		n = max(n, c.least())
	}
	return min(max(n, 3-c.Pieces), left)
}

// Steal is the units to take from a participant that has so many left.
func (c *Cutter) Steal(left int) int {
	if c.kind == Ranges && c.Pieces > 0 && left < 2*c.least() {
		return left
	}
	return left - left/2
}

// Spent reports whether the participant may start no other range.
func (c *Cutter) Spent() bool { return c.Pieces >= MaxPieces-1 }

// Brief reports whether the loop is too short for a steal to pay, as far as is known.
func (c *Cutter) Brief() bool { return c.known && max(c.share, c.Busy) < 2*minPiece }

// Remaining is the time that so many units will take, once there is evidence. In a
// first call it is unbounded.
func (c *Cutter) Remaining(left int) time.Duration {
	switch {
	case !c.known:
		return time.Hour
	case c.Busy < minPiece:
		return 0
	}
	return timeOf(left, c.unit())
}
