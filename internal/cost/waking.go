package cost

import (
	"math"
	"time"
)

// Price is what a wake must save to be worth making. Useless wakes raise it, as on
// a machine with no idle CPU, and useful ones and time lower it. The zero value is ready.
type Price struct{ extra, at time.Duration }

// Raised reports whether the price may be above WakeTime.
func (p Price) Raised() bool { return p.extra > 0 }

// At returns the price at a time.
func (p Price) At(now time.Duration) time.Duration {
	if now < p.at {
		return WakeTime
	}
	return max(time.Duration(float64(WakeTime+p.extra)*math.Exp2(-float64(now-p.at)/float64(priceHalfLife))), WakeTime)
}

// After returns the price once a woken worker has gone back to sleep. Useless wakes that
// end together count as one, or a single short loop on a wide pool would raise it far.
func (p Price) After(worked, now time.Duration) Price {
	switch price := p.At(now); {
	case worked >= BriefSpin:
		return Price{max(price-min(worked, price/2)-WakeTime, 0), now}
	case uint64(now-p.at) > uint64(YieldEvery):
		return Price{min(price+price/4, priceHalfLife/4) - WakeTime, now}
	}
	return p
}

// Demand is the time that one caller's recent loops would have saved, had more
// workers been awake. When it passes the price of a wake, one is made.
type Demand struct{ Saved, at time.Duration }

// After returns the demand after another such loop. Gaps drain it, so that nobody
// spins for long to save little, and one that outlasts a spin empties it.
func (d Demand) After(gain, began, ended time.Duration) Demand {
	if d.Dense(began) {
		return Demand{max(d.Saved+gain-(began-d.at)/growth, 0), ended}
	}
	return Demand{0, ended}
}

// Dense reports whether a worker would still have been spinning when a loop began.
func (d Demand) Dense(began time.Duration) bool { return uint64(began-d.at) < uint64(SpinTime) }

// Warm reports whether a core that had helped with the last loop would still be quick to wake.
func (d Demand) Warm(now time.Duration) bool { return uint64(now-d.at) < uint64(YieldEvery) }

// WakesAhead reports whether a wake that has been saved up should be made at once, without work,
// after a call that took so long. Otherwise the next call makes it, since the worker would be asleep
// again before the call after that, and so would raise the price for nothing.
func (h *History) WakesAhead(c *Call, price, took time.Duration) bool {
	return price == WakeTime || took < SpinTime || h.Brief(c)
}

// Spins decides how long a worker spins after a job. The zero value is ready.
type Spins struct {
	idle, worked time.Duration // In the last sleep and the spin before it, and since.
	spin         time.Duration // After the last job.
	jobs, usual  int           // Since that sleep, and between the two before.
	// long says that work came soon after it gave up last time, so that it now tries for longer.
	long, paidOff bool
	shy           int // Sleeps before it may try that again.
}

// Woken returns the state after a sleep. If work comes soon after even a long spin, that
// may have been keeping other goroutines from the P, and the work waiting for them.
func (s Spins) Woken(slept time.Duration, forJob bool, cores int) Spins {
	next, soon := Spins{idle: s.spin + slept, usual: s.jobs, shy: max(s.shy-1, 0)}, slept < WakingAll(cores)
	if soon && s.long && !s.paidOff {
		next.shy = piecesPerShare
	}
	if next.long = soon && next.shy == 0; !forJob { // It has been woken for a run of loops.
		next.jobs = 1
	}
	return next
}

// Worked is the time of the jobs since the last sleep.
func (s *Spins) Worked() time.Duration { return s.worked }

// After notes a job that came after so long a spin, and returns how long to spin for the next.
// Once a few jobs have paid for their wake, and no more came last time, there is no reason to
// expect any. The program's own goroutines are then the likelier to need the P.
func (s *Spins) After(spun, took time.Duration, cores int) time.Duration {
	s.paidOff = s.paidOff || s.jobs > 0 && spun > SpinTime
	s.worked, s.jobs = s.worked+took, min(s.jobs+1, Radix)
	switch longest := WakingAll(cores) + SpinTime; {
	case s.long:
		s.spin = longest
	case s.idle > longest && s.jobs == max(s.usual, 1) && s.jobs < Radix && s.worked >= BriefSpin:
		s.spin = BriefSpin
	default:
		s.spin = SpinTime
	}
	return s.spin
}

// WakingAll is about how long a loop is held up if the workers of so many cores must all be
// woken, each by another. Those who gave up sooner than that would hold up the next loop too.
func WakingAll(cores int) time.Duration { return SpinTime * time.Duration(depth(cores)*depth(cores)) }

// JoinSpin is how long a participant that has worked for so long spins while others
// finish the same loop. A sleep would put a wake between this loop and the next.
func JoinSpin(worked time.Duration, cores int) time.Duration {
	return max(min(worked/2, YieldEvery), WakingAll(cores))
}

// Yields says when a goroutine that never blocks should share its P. The zero value is ready.
type Yields struct{ at, gap, usual time.Duration }

// Due reports whether it is time to yield.
func (y Yields) Due(now time.Duration) bool { return uint64(now-y.at) >= uint64(y.gap) }

// Lapsed reports whether a yield has been due for so long that the goroutine was probably away.
func (y Yields) Lapsed(now time.Duration) bool { return now-y.at > maxTrial }

// Restart returns the state after a sleep, which is as good as a yield.
func (y Yields) Restart(now time.Duration) Yields {
	return Yields{now, max(y.gap, YieldEvery), y.usual}
}

// Among spaces out the yields of one of so many workers, since each takes the runtime's
// global lock. Together they are as quick to run a goroutine that waits.
func (y Yields) Among(workers int) Yields {
	if !y.Hurried() {
		y.gap = max(y.gap, YieldEvery*time.Duration(workers/(2*Radix)))
	}
	return y
}

// Hurried reports whether the last yield ran a goroutine that did I/O, it seems.
func (y Yields) Hurried() bool { return y.gap < YieldEvery }

// After returns the state after a yield. Where they are slow, as on a locked thread,
// they are rarer. After one that took as long as I/O does, an answer is about to
// come, so the next is sooner.
func (y Yields) After(took, now time.Duration) (next Yields, othersRan bool) {
	extra := took - change*y.usual
	y.usual += (min(took, change*y.usual+BriefSpin, SpinTime) - y.usual) / 8
	y.at, y.gap = now, max(YieldEvery, piecesPerShare*y.usual)
	if extra > BriefSpin/2 && extra < WakeTime {
		y.gap /= growth
	}
	return y, extra > BriefSpin/2
}

// Pace is how many steps to take before reading the clock again, so as to read it about once
// in each period, when so many have just taken so long.
func Pace(steps int, took, period time.Duration) int {
	if took < period {
		return min(4*steps+1, maxPace*int(max(SpinTime/period, 1)))
	}
	return int(time.Duration(steps) * period / took)
}
