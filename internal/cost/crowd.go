package cost

import "math"

// crowd is what a loop has seen of others that share a pool with it. Each takes
// a part in proportion to what it wants, or the first to start would take all.
type crowd struct {
	rivals  uint16 // What they wanted at their recent peak, in sixteenths of what this loop did.
	thinned uint8  // Grows with each update that has seen less.
	// hidden says that they came only after a call had started. Otherwise one that sees nobody is alone.
	hidden bool
}

const rivalUnit = 16

func (c *crowd) learnCrowd(o *Outcome) {
	if o.Before == 0 {
		c.hidden = o.After > 0
	}
	others := max(o.Before, o.After)
	if others == 0 {
		return
	}
	rivals := min(max(others*rivalUnit/o.Wanted, 1), math.MaxUint16)
	if rivals >= int(c.rivals) {
		c.rivals, c.thinned = uint16(rivals), 0
		return
	}
	// The fewer it has seen, the sooner it believes that.
	if c.thinned += uint8(min(int(c.rivals)/rivals, Radix)); c.thinned > piecesPerShare {
		c.rivals, c.thinned = uint16((int(c.rivals)+rivals)/2), 0
	}
}

// Quota is the part of a pool, up to 1, that falls to a loop.
type Quota float32

// Of is that part of so many workers. Of a few it is rounded up, which leaves none idle. Of more it is
// rounded down, or the loops would keep making long searches for one that is missing.
func (q Quota) Of(workers int) int {
	if workers <= Radix {
		return int(q*Quota(workers) + 1 - 1.0/rivalUnit)
	}
	// Nearly a whole number of loops is taken for that, as a claim that is small beside theirs should cost none a worker.
	loops := 1 / q
	if whole := Quota(int(loops + 0.25)); Quota(abs(float32(loops-whole))) < loops/rivalUnit {
		loops = whole
	}
	return int(Quota(workers) / loops)
}

// Callers is how many loops like this one would fill the pool.
func (q Quota) Callers() int {
	if q == 0 {
		return 1
	}
	return int(1/q + 0.5)
}

// Wanted is the loop's claim on a pool. Unlike its width, that does not move with the price of sharing.
func (p *Plan) Wanted(c *Call) int {
	return max(fit(p.Work, HandOff, min(c.Cores, c.Width, c.Units)), p.Width)
}

// Narrow cuts a plan down to the loop's quota of so many workers, when other loops want so many
// participants now. They may not use them all, so a long loop must be able to send for more
// between its pieces. One that cannot takes what is free.
func (h *History) Narrow(c *Call, p *Plan, others, workers int) Quota {
	if others == 0 && !h.hidden || !h.Known() || c.Kind == Fixed {
		return 1
	}
	wanted := p.Wanted(c)
	others = max(others, int(h.rivals)*wanted/rivalUnit)
	quota, narrow := Quota(wanted)/Quota(wanted+others), *c
	narrow.Width = max(quota.Of(workers), 1)
	narrow.Cores = min(c.Cores, narrow.Width)
	if narrow.Width >= p.Width {
		return quota
	}
	var less Plan
	h.Plan(&narrow, &less)
	if long := fit(p.Work, blockingShare, c.Units); long == c.Units || long >= less.Width && less.Cut != Always {
		return 1
	}
	less.Offer = p.Offer
	*p = less
	if workers > Radix { // A search for guests would be long, and would seldom find any.
		c.WakePrice *= Radix / 2
	}
	return quota
}
