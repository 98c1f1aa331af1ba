package cost

import "time"

// levelPrice is that of one more level of hand-offs. What a loop loses beyond that is
// due to uneven parts, and shrinks as they do.
func (h *History) levelPrice() time.Duration { return min(h.price, minPiece/2) }

// fullPrice is that of having any help. A merge comes after the call has been timed, and
// its cache misses take about as long as two hand-offs.
func (h *History) fullPrice(c *Call) time.Duration {
	if c.Merges {
		return h.price + 2*min(h.price, Patience)
	}
	return h.price
}

// learnPrice follows what calls lose against a perfect split. A call that runs alone avoids
// that loss, so then only time lowers the price, until it is tried again. The same goes
// for the loss of whichever way of sharing is not in use.
func (h *History) learnPrice(o *Outcome, work, since time.Duration) {
	lost := (o.Searched+o.Wall-h.setup-work/time.Duration(o.Hands))/time.Duration(depth(o.Hands)) + HandOff/2
	// One call cannot raise a price far, since it may have met an interrupt.
	follow := func(price, lost time.Duration) time.Duration {
		return price + (min(lost, 2*price+work/time.Duration(Radix*o.Hands))-price)/4
	}
	used, unused := &h.wholeLoss, &h.cutLoss
	if o.Cut {
		used, unused = unused, used
	}
	switch {
	case o.Hands == 1 && o.Searched < Patience:
		h.price -= h.price * min(since.Abs(), priceMemory/looks) / priceMemory
	case o.TookBack || o.shape == moving || o.Own > 0 && h.searching():
	case o.Woke && o.Own > 0: // Between two parts, what no wake explains would be lost with an awake worker too.
		h.price = max(h.price, follow(h.price, lost-WakingAll(o.Hands)))
	case o.Woke: // Guests, and the last of many helpers, may come at any time.
	default:
		if !o.Stalled {
			h.price = follow(h.price, lost)
		}
		if !o.unproven {
			*used = float32(follow(time.Duration(*used), lost))
		}
		*unused = max(*unused-float32(o.spent())/budget, 0)
		if !o.Cut && lost > SpinTime { // An interrupt would not explain it, and each try costs that much.
			h.wholeLoss = float32(lost)
		}
	}
	h.price = min(max(h.price, HandOff), maxTrial/2) // So a longer loop, which has far more to lose, never runs alone.
}
