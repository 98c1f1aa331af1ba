package cost

import "time"

// Tally sums up pieces that have run.
type Tally struct {
	Busy, Shortest, Longest time.Duration
	slowest                 time.Duration // The most time for each unit in any piece.
	Units, Pieces           int
	briefest                sample // The shortest piece that was no probe.
}

// sample is one piece.
type sample struct{ took, units float32 }

func (s *sample) keepShorter(other sample) {
	if other.units > 2 && (s.units == 0 || other.took < s.took) {
		*s = other
	}
}

// Count adds a piece.
func (t *Tally) Count(units int, took time.Duration) {
	if t.Pieces == 0 || took < t.Shortest {
		t.Shortest = took
	}
	if took > t.slowest*time.Duration(units) {
		t.slowest = took / time.Duration(units)
	}
	t.Longest = max(t.Longest, took)
	t.briefest.keepShorter(sample{float32(took), float32(units)})
	t.Busy += took
	t.Units += units
	t.Pieces++
}

// Add adds the pieces of another tally.
func (t *Tally) Add(other *Tally) {
	if t.Pieces == 0 || other.Pieces > 0 && other.Shortest < t.Shortest {
		t.Shortest = other.Shortest
	}
	t.Longest, t.slowest = max(t.Longest, other.Longest), max(t.slowest, other.slowest)
	t.briefest.keepShorter(other.briefest)
	t.Busy += other.Busy
	t.Units += other.Units
	t.Pieces += other.Pieces
}

// setup solves first = setup + unit and Busy = Pieces × setup + units × unit, where
// first is the time of a piece of one unit. That holds only if the units are alike,
// so the more they differ, the nearer the answer is to first, which bounds it.
func (t *Tally) setup(first time.Duration, units int) time.Duration {
	gap := float64(first)*float64(units) - float64(t.Busy)
	if solved := max(gap, -gap) / float64(units-t.Pieces); solved < float64(first) {
		return min(max(time.Duration(solved), t.slowest-first), first)
	}
	return first
}

// warmUp is the set-up that a piece of one unit does not show, as when a search must first
// find good candidates. It solves the same equations for the briefest piece, if even that
// cost far more for each unit than the rest, and the answer explains much of the time.
func (t *Tally) warmUp() time.Duration {
	b, busy, units, pieces := t.briefest, float32(t.Busy), float32(t.Units), float32(t.Pieces)
	if b.took*units <= change*busy*b.units || change*b.units*pieces > units {
		return 0
	}
	if solved := (b.took*units - busy*b.units) / (units - pieces*b.units); solved > float32(minPiece) && solved*pieces > busy/4 {
		return time.Duration(solved)
	}
	return 0
}
