package parallel

import (
	"time"
)

const (
	// briefShare is the longest range that a participant runs in one piece.
	briefShare = 10 * time.Microsecond
	// minPiece keeps the cost of a piece, about 30 ns, under 1%.
	minPiece = 4 * time.Microsecond
	// tailPiece is the smallest piece, at the end of a range. A steal costs about as much.
	tailPiece = time.Microsecond
	// maxPiece bounds how long a cancellation or a free worker goes unnoticed.
	maxPiece = 50 * time.Microsecond
	// piecesPerShare leaves enough to steal when the cost lies in a tenth of the range.
	piecesPerShare = 32
	// growth is how much larger a piece may be than the one before.
	growth = 8
	// surprise is the factor by which a cost must miss its forecast to overturn
	// it. Cold caches alone make a first piece 3 or 4 times slower.
	surprise = 8
	// recruitEvery is the work between two attempts to fill a vacancy.
	recruitEvery = 10 * time.Microsecond
	// chunkUnits is what large cuts are rounded to, so that neighbours seldom
	// write to one cache line and vector loops seldom have a tail.
	chunkUnits = 16
)

// pace sizes one participant's pieces. Costs are nanoseconds for a unit.
type pace struct {
	expected  float32 // From earlier calls, or 0.
	measured  float32 // Of the last piece, or 0.
	slice     int     // The piece that cuts the home range finely enough.
	last      int
	elapsed   time.Duration // In this participant's own pieces.
	recruitAt time.Duration // The value of elapsed at which to look for help.
	endedAt   time.Duration // The clock after the last piece.
	reported  time.Duration // Work that the pool has been told of.
}

// restart is for a range far from the last, whose cost may be quite another.
func (p *pace) restart() { p.measured, p.recruitAt = 0, p.elapsed }

func (p *pace) observe(units int, took time.Duration) {
	p.elapsed += took
	p.last, p.measured = units, float32(max(took, 1))/float32(units)
}

func (p *pace) surprises(units int, took time.Duration) bool {
	return p.expected > 0 && units > 1 && float32(took) > surprise*p.expected*float32(units)
}

// estimate is the best guess at the cost of the units to come, or 0. Early on it
// takes the lower figure, so that a cheap call of a heavy body wakes nobody.
// Later it takes the higher, because the cost may lie further on.
func (p *pace) estimate() float32 {
	if p.elapsed < recruitEvery && p.measured > 0 && p.measured < surprise*p.expected {
		return min(p.measured, p.expected)
	}
	return p.higherCost()
}

// higherCost avoids the built-in max, whose care for NaN shows in a 1 µs loop.
func (p *pace) higherCost() float32 {
	if p.measured > p.expected {
		return p.measured
	}
	return p.expected
}

// firstPiece sizes the first piece of a range. While help could still be had,
// it is only a probe, so that a wrong forecast is found out early.
func (p *pace) firstPiece(units int, shortHanded bool) int {
	p.slice = max(units/piecesPerShare, p.slice, 1)
	cost := p.higherCost()
	switch {
	case cost == 0:
		return 1
	case p.measured == 0 && shortHanded:
		return min(p.slice, unitsIn(tailPiece, cost))
	}
	return p.nextPiece(units)
}

// nextPiece sizes a piece when so many units are left.
func (p *pace) nextPiece(left int) int {
	cost := p.higherCost()
	n := min(unitsIn(maxPiece, cost), max(left/2, unitsIn(tailPiece, cost)))
	switch {
	case p.expected == 0: // Cheap units so far say nothing of those ahead.
		n = min(n, min(p.last, p.slice/growth+1)*growth, p.slice)
	case p.elapsed < minPiece && timeOf(left, cost) <= minPiece:
		return left
	default:
		n = min(n, max(p.slice, unitsIn(minPiece, cost)))
	}
	return min(roundCut(n), left)
}

func roundCut(units int) int {
	if units >= 8*chunkUnits {
		return (units + chunkUnits/2) &^ (chunkUnits - 1)
	}
	return units
}

// timeOf is how long so many units take at the given cost.
func timeOf(units int, cost float32) time.Duration {
	if d := float32(units) * cost; d < float32(unbounded) {
		return time.Duration(d)
	}
	return unbounded
}

// unitsIn is how many units, at least one, take the given time.
func unitsIn(d time.Duration, cost float32) int {
	if n := float32(d) / cost; n < maxUnits/2 {
		return max(int(n), 1)
	}
	return maxUnits / 2
}
