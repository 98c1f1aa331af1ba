package cost

import "time"

// Shyness is how long a recursion runs before it calls for help, when so many workers are
// awake. It reports too whether the only reason to wait is that none is.
func (h *History) Shyness(c *Call, awake int) (shyFor time.Duration, wantsHelp bool) {
	serial := h.Serial(c)
	alone := h.Alone(c) || h.Brief(c) && serial < BriefSpin
	if alone || h.Brief(c) && awake == 0 {
		return WakeTime + serial, !alone
	}
	return 0, false
}

// AfterRecursion returns the history once a recursion has taken so long, if that is worth learning.
//
// Its leaves are not timed, so only a trial can show what stealing costs. A recursion of Items never has
// one, since it could not call for help from a long leaf. One of Blocks has short leaves or a cost that
// follows from its size, and counts as two busy participants if it was opened to helpers. Its trials are
// more frequent than a loop's, unless the last has shown a clear gain.
func (h *History) AfterRecursion(c *Call, took time.Duration, opened bool, now time.Duration) (next History, learnt bool) {
	const haste = 2 * growth
	hands := 1
	if opened && c.Kind == Blocks {
		hands = 2
	}
	o := Outcome{Busy: time.Duration(hands) * took, Units: c.Units, Pieces: hands, Hands: hands, Wall: took}
	if !h.Wants(c, o.Busy, hands, now) {
		return next, false
	}
	next = *h
	if serial := h.Serial(c); h.trial && 4*took > 3*serial {
		next.trial, next.slowed, next.credit = false, false, -haste*budget*(serial+WakeTime)
		if !differ(o.Busy, serial) { // Otherwise the next call must be ready for as much.
			return next, true
		}
	}
	next.credit += haste * o.spent()
	return next.After(c, &o, now), true
}
