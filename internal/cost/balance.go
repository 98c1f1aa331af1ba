package cost

import (
	"math/bits"
	"time"
)

// balance is the split of a loop that runs in one piece for each participant. Its
// amounts are fractions of an even part, and are for two participants.
type balance struct {
	skew float32 // How much more the caller gets.
	step float32 // The last change of skew.
	room float32 // How much further in that direction it is known to be too far, or 0.
	lag  float32 // How much later than the caller its helpers ended before that.
	hold uint8   // Updates for which to leave skew alone.

	// More are split by Parts, if their shape calls for that.
	shape    shape
	shapeAge uint8 // Updates in that shape.
}

// Kept is the units that the caller keeps for own of so many participants. That is a round
// number only if they are light, since otherwise all the cost might lie between two such.
func (h *History) Kept(units, own, hands int) int {
	kept := float64(units) * float64(own) / float64(hands)
	if hands == 2 {
		kept += kept * float64(h.skew)
	}
	most := units - hands + own
	if kept >= float64(most) {
		return most
	}
	cut := int(kept + 0.49)
	if h.unit < float32(minTail/4/cutAlign) {
		cut = Round(cut, cut)
	}
	return min(max(cut, own), most)
}

// Round moves a cut to a round number, by a few percent of the span beside it at most.
func Round(cut, span int) int {
	step := min(1<<bits.Len(uint(span)/(2*cutAlign)), cutAlign)
	return cut&^(step-1) + cut&(step>>1)<<1
}

// searching reports whether the split is still far from its best.
func (b *balance) searching() bool { return abs(b.step) > 5*skewStep }

func abs(x float32) float32 { return max(x, -x) }

// learnBalance moves the split so that the caller ends just after its helpers. Ending before
// them costs two more cache misses, so a wait moves it further. Steps start small, unless the
// gap is longer than an interrupt would make it. They grow until one goes too far, and then bisect.
func (b *balance) learnBalance(o *Outcome, work time.Duration) {
	gap, excess := o.Waited, o.Busy-2*o.Own
	if gap == 0 {
		gap = min(excess, 0)
	} else if gap > Patience && excess < gap/Radix { // A helper was held up, whatever its part.
		gap = min(gap, minTail/4)
	}
	even, unit := float32(work)/2, work/time.Duration(o.Units)
	lag, last := float32(gap)/even, abs(b.step)
	turned := b.step*lag < 0
	if b.hold > 0 {
		b.hold--
		return
	}
	if turned && gap.Abs() > minPiece && abs(lag) > abs(b.lag) && (!b.searching() || last*even < 2*float32(unit)) {
		// The last step has passed one heavy unit, and made things worse.
		*b = balance{skew: b.skew - b.step, hold: piecesPerShare, shape: b.shape, shapeAge: b.shapeAge}
		return
	}
	if turned {
		b.room = last
	}
	longest := 4 * last
	if b.room > 0 {
		longest = b.room / 2
	} else if gap.Abs() > SpinTime {
		longest = max(longest, abs(lag)/4)
	}
	var step float32
	if gap > unit/2 {
		step = max(min(float32(gap-minTail/4)/even/2, longest), 4*skewStep)
	} else if gap < -unit/2 {
		step = min(max(float32(gap+minTail)/even/2, -longest), -skewStep)
	}
	if b.room -= abs(step); b.room < skewStep {
		b.room = 0
	}
	skew := min(max(b.skew+step, -1), 1)
	b.skew, b.step, b.lag = skew, skew-b.skew, lag
}
