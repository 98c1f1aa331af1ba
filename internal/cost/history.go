package cost

import (
	"math"
	"time"
)

// History is what earlier calls of one body cost, at one order of size. The zero
// value knows nothing. Any mixture of two histories' fields is a usable one.
type History struct {
	unit float32 // Nanoseconds of work in an iteration, or 0 before the first call.
	balance
	setup time.Duration // Of each call of the body. An overestimate only makes pieces larger.
	// first is how long a piece of one unit takes. 0 asks for a survey, which measures it.
	first time.Duration
	price time.Duration // What each level of hand-offs adds to a perfect split.
	// insurance is the time that calls may still spend on being ready for a surprise.
	insurance  time.Duration
	credit     time.Duration // Running time since the last trial.
	learntAt   time.Duration
	age        int32 // Updates since the last survey.
	iterations int32 // Of the last call.
	confirmed  uint8 // Surveys in a row that found a set-up. Each doubles the wait for the next doubt about the count.
	doubt      bool  // The cost has changed since then.
	slowed     bool  // The last trial showed that sharing slows the bodies themselves.
	trial      bool  // The next call runs alone, to find that out.
}

// Outcome is what one call measured.
type Outcome struct {
	Tally
	Hands int
	Wall  time.Duration
	Cut   bool
	// Late says that a helper was woken or never started, so the wall time is not typical.
	Late bool
	// Own and Waited are the caller's time on its part, and after it, if that was one piece.
	Own, Waited time.Duration
}

func (h *History) work(c *Call) time.Duration { return timeOf(c.Iterations, h.unit) }

// Known reports whether there has been a call.
func (h *History) Known() bool { return h.unit != 0 }

// Serial is the forecast for a call that runs alone.
func (h *History) Serial(c *Call) time.Duration { return h.setup + h.work(c) }

// Gain is the forecast of the time that twice so many participants would save.
func (h *History) Gain(c *Call, hands int) time.Duration {
	return h.work(c)/time.Duration(2*hands) - h.price
}

// Wants reports whether a call is worth learning from. It ended now, and its
// bodies took about so long in all.
func (h *History) Wants(c *Call, busy time.Duration, hands int, now time.Duration) bool {
	period := learnEvery * time.Duration(1+hands/Radix)
	return uint64(now-h.learntAt) >= uint64(period) || h.trial || differ(busy, h.Serial(c))
}

// WantsAlone is Wants for the count-th call that has run alone. Most short ones are
// passed over, since learning from one that finds the caches cold takes a microsecond.
func (h *History) WantsAlone(c *Call, took time.Duration, count int64, now time.Duration) bool {
	picked := uint64(count)*0x9e3779b97f4a7c15 < math.MaxUint64/settled
	if picked || took > learnEvery || h.insurance > 0 || h.first == 0 && c.Kind == Ranges {
		return h.Wants(c, took, 1, now)
	}
	return h.trial || differ(took, h.Serial(c))
}

// Brief reports whether the call is known to be too short to wake anybody.
func (h *History) Brief(c *Call) bool {
	return h.Known() && max(h.work(c), premium*h.insurance) < 2*WakeTime
}

func differ(a, b time.Duration) bool { return a > change*b+minTail || b > change*a+minTail }

// After returns the history once a call has ended.
func (h History) After(c *Call, o *Outcome, now time.Duration) History {
	before, setupBefore, known, wasTrial := h.work(c), h.setup, h.Known(), h.trial
	changed := differ(o.Busy, before+time.Duration(o.Pieces)*h.setup)
	surveyed := o.Cut || h.first == 0 && o.Pieces > o.Hands // Some piece was of one unit.
	measured := h.learnSetup(c, o, surveyed)
	work := max(o.Busy-time.Duration(o.Pieces)*h.setup, 1)
	h.unit, h.learntAt = float32(work)/float32(c.Iterations), now

	spent := max(o.Wall, learnEvery) // A short call stands for those that were not learnt from.
	h.insurance -= min(spent, h.insurance-h.insurance/2)
	if surprise := work - before; known && changed && (!h.slowed || work > maxTrial) && surprise > change*WakeTime {
		h.insurance = min(max(h.insurance, surprise/premium), priceHalfLife) // A suspend looks the same.
	}

	switch {
	case wasTrial && h.setup-setupBefore <= o.Busy/piecesPerShare:
		// Unless a set-up explains it, what sharing added to the bodies' time is part of its price.
		h.price += max(before-work, 0) / 2
		h.slowed = work <= 2*h.price
	case changed || !known:
		h.price, h.slowed = HandOff, h.slowed && o.Hands > 1 && work <= maxTrial
	default:
		h.learnPrice(o, work)
	}
	if changed && !wasTrial && max(work, before) > SpinTime { // A briefer one is most likely an interrupt.
		h.balance = balance{}
	} else if o.Own > 0 {
		h.balance.learn(o, work/time.Duration(c.Units))
	}
	// Another count may mean another loop behind the same wrapper.
	changed = changed || h.iterations != int32(c.Iterations) && h.setup > o.Busy/piecesPerShare && h.age >= settled<<h.confirmed
	h.iterations = int32(c.Iterations)
	if surveyed && h.setup > o.Busy/piecesPerShare {
		h.confirmed = min(h.confirmed+1, settled)
	} else if surveyed {
		h.confirmed = 0
	}
	h.schedule(c, o, changed, surveyed, measured, spent)
	return h
}

// learnPrice follows what calls lose against a perfect split. A call that runs alone or
// in pieces avoids that loss, so then only time lowers the price, until it is tried again.
func (h *History) learnPrice(o *Outcome, work time.Duration) {
	lost := (o.Wall-h.setup-work/time.Duration(o.Hands))/time.Duration(depth(o.Hands)) + HandOff/2
	switch {
	case o.Hands == 1 || o.Cut && lost < h.price:
		h.price -= h.price / (2 * piecesPerShare)
	case !o.Late: // One call cannot raise it far, since it may have met an interrupt.
		h.price += (min(lost, 2*h.price+work/16) - h.price) / 4
	}
	h.price = max(h.price, HandOff)
}

// learnSetup reports false if the call could not tell set-up from work.
func (h *History) learnSetup(c *Call, o *Outcome, surveyed bool) bool {
	if c.Kind != Ranges {
		return true
	}
	if surveyed {
		h.first = max(o.Shortest, 1)
	} else {
		h.first = min(h.first, max(o.Shortest, 1))
	}
	switch {
	case c.Units == 2 && h.trial: // The same two units have now run in two pieces and in one.
		h.setup = min(max(h.Serial(c)+h.setup-o.Busy, 0), o.Busy)
	case c.Units == 2 || o.Pieces >= c.Units || h.first == 0:
		h.setup = min(h.setup, o.Shortest)
		return h.first == 0
	default:
		h.setup = o.setup(h.first, c.Units)
	}
	return true
}

// schedule decides whether the next call measures something that this one could not.
func (h *History) schedule(c *Call, o *Outcome, changed, surveyed, measured bool, spent time.Duration) {
	serial := h.Serial(c)
	if h.age++; surveyed {
		h.age, h.doubt = 0, false
	}
	// A probe that takes a large part of the time may be paying a set-up.
	costlyProbe := o.Pieces > o.Hands && !surveyed && c.Units >= piecesPerShare && o.Shortest > h.setup+serial/8
	h.doubt = h.doubt || (changed || costlyProbe) && !o.Cut
	overdue := time.Duration(h.age)*serial > budget*(2*h.setup+minPiece)
	switch {
	case h.age < settled:
	case c.Kind == Ranges && o.Hands > 1 && c.Units <= 2*o.Hands:
		if h.doubt || h.first == 0 { // Only a first call surveys so few units.
			h.unit, h.setup = 0, 0
		}
	case h.doubt || overdue:
		h.unit, h.first, h.setup = float32(serial)/float32(c.Iterations), 0, 0
	}

	loss := budget * (serial + WakeTime)
	if h.credit = min(h.credit+spent, budget*(maxTrial+WakeTime)); h.trial {
		h.credit = 0
	}
	blind := !measured && surveyed && o.Shortest == h.first && h.setup == 0 && serial < 2*blockingShare
	h.trial = !h.trial && h.insurance == 0 && (blind || o.Hands > 1 && serial <= maxTrial && (h.slowed || h.credit >= loss))
}
