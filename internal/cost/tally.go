package cost

import "time"

// Tally sums up pieces that have run.
type Tally struct {
	Busy, Shortest time.Duration
	slowest        time.Duration // The most time for each unit in any piece.
	Units, Pieces  int
}

// Count adds a piece.
func (t *Tally) Count(units int, took time.Duration) {
	if t.Pieces == 0 || took < t.Shortest {
		t.Shortest = took
	}
	if took > t.slowest*time.Duration(units) {
		t.slowest = took / time.Duration(units)
	}
	t.Busy += took
	t.Units += units
	t.Pieces++
}

// Add adds the pieces of another tally.
func (t *Tally) Add(other *Tally) {
	if t.Pieces == 0 || other.Pieces > 0 && other.Shortest < t.Shortest {
		t.Shortest = other.Shortest
	}
	t.slowest = max(t.slowest, other.slowest)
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
