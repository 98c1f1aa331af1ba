package cost

import "time"

// finding is what a call has shown of the set-up.
type finding uint8

const (
	unsurveyed finding = iota // It had no piece of one unit, or none was meant to measure.
	measured
	blind // Its units were too few to tell set-up from work.
)

// unsolvable reports whether the units are so few that one says too little about the others to solve for the set-up.
func (c *Call) unsolvable() bool { return c.Units <= Radix/2 }

// Surveys reports whether calls are to measure the set-up. One is enough, if it is learnt from.
func (h *History) Surveys(c *Call) bool { return h.first == 0 && c.Kind == Ranges }

func (h *History) learnSetup(c *Call, o *Outcome) (found finding) {
	if c.Kind != Ranges {
		return measured
	}
	if o.Cut || h.first == 0 && o.Pieces > o.Hands {
		found, h.first = measured, max(o.Shortest, 1)
	}
	h.first = min(h.first, max(o.Shortest, 1))
	before, compares := c.Units, h.blindTrial()
	if c.unsolvable() {
		before, compares = int(h.pieces), h.trial || h.blind
	}
	switch {
	case compares && o.Pieces < before: // The same units have now run in fewer pieces.
		saved := h.work(c) + time.Duration(before)*h.setup - o.Busy
		h.setup = min(max(saved/time.Duration(before-o.Pieces), 1), o.Shortest)
	case c.unsolvable() || o.Pieces >= c.Units || h.first == 0:
		if h.setup = min(h.setup, o.Shortest); found == measured {
			return blind
		}
	default:
		if o.Cut {
			h.warmUp = max(h.warmUp, o.warmUp())
		}
		h.warmUp = min(h.warmUp, o.Busy/time.Duration(o.Pieces))
		h.setup = max(o.setup(h.first, c.Units), h.warmUp)
	}
	return found
}

// planSurvey has the next call measure the set-up again, if it is in doubt or the budget
// allows. It does not where the cost is uneven, since a survey starts from even shares.
func (h *History) planSurvey(c *Call, o *Outcome, found finding, changed bool) {
	serial := h.Serial(c)
	costly := h.setup > serial/piecesPerShare
	// Another count may mean another loop behind one wrapper, but less so each time it did not.
	recounted := costly && h.iterations != int32(c.Iterations) && h.age >= settled<<h.confirmed
	if changed {
		h.confirmed = 0
	}
	if h.age++; found != unsurveyed {
		h.age, h.doubt, h.confirmed = 0, changed && !o.Cut, min(h.confirmed+1, settled)
		if h.iterations = int32(c.Iterations); !costly {
			h.confirmed = 0
		}
		return
	}
	h.doubt = h.doubt || changed || recounted || o.Pieces > o.Hands && c.Units >= piecesPerShare && h.slowProbe(o.Shortest, serial)
	switch {
	case h.age < settled:
	case o.Hands > 1 && c.Units <= 2*o.Hands:
		if h.doubt || h.first == 0 { // Only a first call surveys so few units.
			h.unit, h.setup = 0, 0
		}
	case h.doubt || h.shape != uneven && time.Duration(h.age)*serial > budget*h.surveyCost(o.Hands):
		h.unit, h.first, h.setup, h.warmUp = float32(serial)/float32(c.Iterations), 0, 0, h.warmUp/2
	}
}

// surveyCost is what a survey adds to the time of so many participants together.
func (h *History) surveyCost(hands int) time.Duration {
	return 2*h.setup + piecesPerShare*h.warmUp + max(minPiece, time.Duration(hands)*max(time.Duration(h.cutLoss), cutPrice))
}

// slowProbe reports whether a first piece has taken so much of the time that it may be paying a set-up.
func (h *History) slowProbe(first, serial time.Duration) bool {
	return first > h.setup+serial/8+minTail
}

// planTrial has the next call run alone or on few, if nothing else can show what sharing costs.
func (h *History) planTrial(c *Call, o *Outcome, found finding) {
	if h.trial {
		h.trial, h.credit = false, 0
		return
	}
	serial := h.Serial(c)
	h.credit = min(h.credit+o.spent(), budget*(maxTrial+WakeTime))
	// A trial is compared with the call before it, and a part that was taken back says nothing of sharing.
	due := o.Hands > 1 && !o.TookBack && serial <= maxTrial && (h.slowed || h.credit >= budget*(serial+WakeTime))
	h.trial = h.Known() && c.Kind != Fixed && h.cover == 0 && (due || found == blind && h.setup == 0 && h.trialWidth(c) < c.Units)
}

// blindTrial reports whether the call is to show the set-up, by running several units in each piece.
func (h *History) blindTrial() bool { return h.trial && h.blind }

// trialWidth is the fewest participants on whom such a trial is brief, even if there proves to be no set-up.
// On all of them it is an even split.
func (h *History) trialWidth(c *Call) int { return fit(h.Serial(c), 2*blockingShare, c.Width-1) + 1 }
