package cost

import (
	"math/bits"
	"time"
)

// balance is the split of a loop that runs in one piece for each participant. Its
// amounts are fractions of an even part.
type balance struct {
	skew float32 // Half of how much more the caller gets than each of its helpers.
	step float32 // The last change of skew.
	lag  float32 // How much later than the caller its helpers ended before that.
	hold int32   // Updates for which to leave skew alone.
}

// Kept is the units that the caller keeps for own of so many participants.
func (b *balance) Kept(units, own, hands int) int {
	kept := float64(units) * float64(own) * (float64(hands) + float64(2*b.skew)*float64(hands-own)) / float64(hands*hands)
	most := units - hands + own
	if kept >= float64(most) {
		return most
	}
	return min(max(Round(int(kept+0.49), int(kept)), own), most)
}

// Round moves a cut to a round number, by a few percent of the span beside it at most.
func Round(cut, span int) int {
	step := min(1<<bits.Len(uint(span)/(2*cutAlign)), cutAlign)
	return cut&^(step-1) + cut&(step>>1)<<1
}

// learnBalance moves the split so that the caller ends just after its helpers. Ending before
// them costs two more cache misses, so a wait moves it further. A step may be only
// twice the last, unless the gap is longer than an interrupt would make it.
func (b *balance) learnBalance(o *Outcome, unit time.Duration) {
	gap := o.Waited
	if gap == 0 {
		gap = min((o.Busy-o.Own)/time.Duration(o.Hands-1)-o.Own, 0)
	}
	even := float32(o.Busy) / float32(o.Hands)
	lag, bold := float32(gap)/even, float32(0)
	if gap.Abs() > SpinTime {
		bold = lag / 4
	}
	switch {
	case b.hold > 0:
		b.hold--
		return
	case gap.Abs() > minPiece && b.step*lag < 0 && lag*lag > b.lag*b.lag:
		// The last step passed a heavy unit, and made things worse.
		*b = balance{skew: b.skew - b.step, hold: piecesPerShare}
		return
	case gap > unit/2:
		b.step = max(min(float32(gap-minTail/4)/even/2, 2*b.step), 4*skewStep, bold)
	case gap < -unit/2:
		b.step = min(max(float32(gap+minTail)/even/2, 2*b.step), -skewStep, bold)
	default:
		b.step = 0
	}
	// In a tree, a late helper says little about the others, and the caller's part is a team's.
	most := 1 / float32(depth(o.Hands)*depth(o.Hands))
	b.skew, b.lag = min(max(b.skew+b.step, -most), most), lag
}
