package cost

import "time"

// History is what earlier calls of one body cost, at one order of size. The zero
// value knows nothing. Any mixture of two histories' fields is a usable one.
type History struct {
	unit float32 // Nanoseconds of work in an iteration, or 0 before the first call.
	balance
	setup time.Duration // Of each call of the body. An overestimate only makes pieces larger.
	// first is how long a piece of one unit takes. 0 asks for a survey, which measures it.
	first  time.Duration
	warmUp time.Duration // A floor for setup, which each survey halves. See Tally.warmUp.
	price  time.Duration // What each level of hand-offs adds to a perfect split.
	// wholeLoss and cutLoss are the price, in nanoseconds, with one piece each and with many.
	wholeLoss, cutLoss float32
	insurance
	credit   time.Duration // Running time since the last trial.
	learntAt time.Duration

	age        int32 // Updates since the last survey.
	iterations int32 // Of the last survey.
	probe      int32 // See Watch.First.
	crowd
	eager     bool  // The next call is worth learning from, however brief.
	confirmed uint8 // Surveys in a row that found a costly set-up.
	blind     bool  // The last call could not tell set-up from work.
	pieces    uint8 // Of the last call, if the units are few.
	doubt     bool  // The loop may have changed since the last.
	outlier   bool  // The last call took far longer than forecast.
	trial     bool  // Calls run alone, in case sharing slows the bodies themselves.
	slowed    bool  // The last trial showed that it does.
}

// Outcome is what one call measured.
type Outcome struct {
	Tally
	Hands int
	Wall  time.Duration
	Cut   bool
	// Where loops have quotas, this one Wanted so many participants, and others wanted so many Before and After it.
	Wanted, Before, After int
	Searched              time.Duration // For helpers among them, before Wall.
	// The wall time is not typical if a helper was woken, or never started.
	Woke, TookBack bool
	// Stalled says that the call is learnt from only because one part held it up, so it is no fair sample.
	Stalled bool
	// Own and Waited are the caller's time on its part, and after it, if that was one piece.
	Own, Waited time.Duration
	shape       shape // If Parts has learnt from the call.
	unproven    bool  // Parts is still gathering the samples for its first move, which may save what the call has lost.
}

func (h *History) work(c *Call) time.Duration { return TimeOf(c.Iterations, h.unit) }

// largeWarmUp allows for a warm-up that grows with the piece, as it was measured on the briefest.
func (h *History) largeWarmUp() time.Duration { return growth * h.warmUp }

// Known reports whether there has been a call.
func (h *History) Known() bool { return h.unit != 0 }

// Serial is the forecast for a call that runs alone.
func (h *History) Serial(c *Call) time.Duration { return h.setup + h.work(c) }

// Gain is the forecast of the time that twice so many hands would save, which keeps a pool widening to its last
// worker. Only a further level of hand-offs for more of them has a price; fills at one level overlap.
func (h *History) Gain(c *Call, hands, more int) time.Duration {
	gain := h.work(c) / time.Duration(2*hands)
	if hands == 1 {
		return gain - h.fullPrice(c)
	}
	if depth(more) > depth(hands) {
		return gain - h.levelPrice()
	}
	return gain - HandOff/Radix
}

// Wants reports whether a call is worth learning from. It ended now, and its
// bodies took about so long in all. A trial waits its turn too, since its first call finds the caches cold.
func (h *History) Wants(c *Call, busy time.Duration, hands int, now time.Duration) bool {
	period := learnEvery * time.Duration(1+hands/Radix)
	return (now-h.learntAt).Abs() >= period || h.shape == moving || differ(busy, h.Serial(c))
}

// Routine reports whether the count-th call that has run alone can be passed over without
// asking Wants, given the time of its first piece and the forecast of Serial. The briefer it is,
// the likelier that is, since learning from one that finds the caches cold takes 2 µs.
func (h *History) Routine(took, first, serial time.Duration, count int64) bool {
	drawn := time.Duration(uint32(count) * 0x9e3779b9 >> (32 - lotteryBits))
	return drawn > took+minTail && !h.eager && !differ(took, serial) && !h.slowProbe(first, serial)
}

// Brief reports whether the call is known to be too short for a wake at the usual price.
func (h *History) Brief(c *Call) bool { return h.TooShortFor(c, WakeTime) }

// TooShortFor reports whether the call is known not to repay a wake at that price.
func (h *History) TooShortFor(c *Call, price time.Duration) bool {
	return h.Known() && max(h.work(c), h.risk()) < 2*price
}

// Lopsided reports whether one of so many participants has had far more than its part of their time.
func Lopsided(own, busy time.Duration, hands int) bool {
	return (own-minTail)*time.Duration(hands) > change*busy
}

func differ(a, b time.Duration) bool { return a > change*b+minTail || b > change*a+minTail }

// After returns the history once a call has ended.
func (h History) After(c *Call, o *Outcome, now time.Duration) History {
	old := h
	before := old.work(c)
	forecast := before + time.Duration(o.Pieces)*old.setup
	changed := !old.Known() || differ(o.Busy, forecast)
	found := h.learnSetup(c, o)
	work := max(o.Busy-time.Duration(o.Pieces)*h.setup, 1)
	if o.Hands > 1 && c.Units < 2*o.Pieces { // Noise could pass for the set-up, and a call that ran alone for that would lose much.
		work = max(work, o.Busy/growth)
	}
	h.unit, h.learntAt = float32(work)/float32(c.Iterations), now

	unexpected := changed && old.Known() && (!h.slowed || o.Hands == 1 || work > maxTrial)
	var surprise time.Duration
	if unexpected {
		surprise = max(work-before, 0)
	}
	h.learnRisk(o, surprise, now-old.learntAt)
	// One slow call has most likely met an interrupt, so it changes nothing but the insurance.
	if unexpected && o.Busy > forecast && !old.outlier {
		old.outlier, old.eager, old.insurance, old.learntAt = true, true, h.insurance, now
		return old
	}
	h.outlier = false
	h.learnShape(o)

	switch {
	case old.trial && o.Hands == 1 && h.setup-old.setup <= o.Busy/piecesPerShare:
		// Unless a set-up explains it, what sharing added to the bodies' time is part of its price.
		h.price += max(before-work, 0) / 2
		h.slowed = work <= 2*h.fullPrice(c)
	case changed:
		h.price, h.wholeLoss, h.cutLoss = HandOff, 0, 0
		h.slowed = h.slowed && o.Hands > 1 && work <= maxTrial
	default:
		h.learnPrice(o, work, now-old.learntAt)
	}

	if changed && !old.trial {
		h.balance = balance{}
	} else if o.Own > 0 {
		h.learnBalance(o, work)
	}
	h.planSurvey(c, o, found, changed && !old.blindTrial()) // Such a trial is expected to miss the forecast.
	h.planTrial(c, o, found)
	h.planProbe(c)
	h.blind, h.pieces = found == blind, uint8(o.Pieces)
	h.learnCrowd(o)
	h.eager = h.trial || h.doubt || h.cover > 0 || h.Surveys(c)
	return h
}

// spent is the running time that a call stands for. Most short ones are not learnt from.
func (o *Outcome) spent() time.Duration { return max(o.Wall, learnEvery) }
