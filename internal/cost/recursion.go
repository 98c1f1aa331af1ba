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
// Its leaves are not timed, so one that was opened to helpers counts as two participants who were
// busy throughout. Only a trial can then show what stealing costs, so trials are more frequent than
// in a loop, unless the last has shown a clear gain.
func (h *History) AfterRecursion(c *Call, took time.Duration, opened bool, now time.Duration) (next History, learnt bool) {
	const haste = 2 * growth
	hands := 1
	if opened {
		hands = 2
	}
	o := Outcome{Tally: Tally{Busy: time.Duration(hands) * took, Units: c.Units, Pieces: hands}, Hands: hands, Wall: took}
	if !h.Wants(c, o.Busy, hands, now) {
		return next, false
	}
	next = *h
	if serial := h.Serial(c); h.trial && 4*took > 3*serial {
		next.trial, next.slowed, next.credit = false, false, -haste*budget*(serial+WakeTime)
		return next, true
	}
	next.credit += haste * o.spent()
	return next.After(c, &o, now), true
}
