package cost

import (
	"math/bits"
	"time"
)

// Kind says what it costs to cut a loop.
type Kind uint8

const (
	// Ranges are run by one call of the body each, which may have a set-up.
	Ranges Kind = iota
	// Blocks have a call for each unit anyway, so cutting is free.
	Blocks
	// Items are Blocks that may turn heavy one by one, so the clock is read between them.
	Items
	// Fixed are Blocks that should each run on the same worker on every call.
	Fixed
)

// Call is what is known of a loop and its pool when it starts.
type Call struct {
	Kind              Kind
	Merges            bool // The caller then combines large results that helpers have made.
	Units, Iterations int
	Width, Cores      int           // The most participants, and how many of them can run at once.
	WakePrice         time.Duration // See Price.
}

// Plan is how to run one call.
type Plan struct {
	Width int           // The participants, if workers are awake. 1 is the caller alone.
	Woken int           // The participants for which sleeping workers are worth waking.
	Work  time.Duration // The divisible time to be ready for.
	Cut   Cut
	// Scout says to wake just one worker. If that finds the loop still going, it sends for more.
	Scout bool
	Offer bool // Workers who come free later are worth having.
}

// Cut says when to run shares in pieces that can be stolen, and not as one piece each.
// That costs up to cutPrice, and two set-ups or more.
type Cut uint8

// The occasions to cut. Each includes those above it.
const (
	Never   Cut = iota
	IfShort     // Fewer hands than planned could be had.
	IfLate      // Some must be woken first.
	Always
)

// Alone reports whether a call should run on its caller, whatever help there is.
func (h *History) Alone(c *Call) bool {
	least := 2 * h.fullPrice(c)
	return h.Known() && h.work(c) <= least && h.risk() <= least || h.trial && (!h.blind || h.trialWidth(c) == 1)
}

// Plan decides how to run a call that is not to run Alone.
func (h *History) Plan(c *Call, p *Plan) {
	most := min(c.Width, c.Units)
	if !h.Known() {
		*p = Plan{Width: most, Woken: most, Work: unknownShare * time.Duration(most), Cut: Always, Offer: true}
		if p.Scout = most > Radix && c.Units/most > Radix; p.Scout {
			p.Woken, p.Work = 2, 2*unknownShare
		}
		return
	}
	expected := h.work(c)
	if h.blindTrial() {
		width := min(h.trialWidth(c), most)
		*p = Plan{Width: width, Woken: width, Work: expected, Cut: IfShort, Offer: true}
		return
	}
	work := max(expected, h.risk())
	width, woken := widthFor(work, h.levelPrice(), min(c.Cores, most)), 0
	if work >= 2*c.WakePrice {
		woken = min(Hands(work-2*h.price, c), most)
		width = max(width, woken)
	}
	p.Width, p.Woken, p.Work = width, woken, work
	p.Cut, p.Offer, p.Scout = h.cut(c, width, work, expected), woken > 1, false
	if p.Cut == Never && woken > Radix && woken < width { // With the few that are worth waking, shares are longer.
		p.Cut = min(h.cut(c, woken, work, expected), IfLate)
	}
}

func (h *History) cut(c *Call, width int, work, expected time.Duration) Cut {
	// Pieces of one unit each could not show a set-up.
	few := c.Units <= width || c.Kind == Ranges && (c.Units <= 2*width || h.blind && work <= change*expected)
	share, uneven := work/time.Duration(width), h.wholeLoss > max(h.cutLoss, float32(cutPrice))
	switch {
	case !few && h.Surveys(c):
		return Always
	case share < max(minPiece, 2*setupsPerPiece*max(h.setup, h.largeWarmUp())) || share < 2*minPiece && !uneven:
		return Never
	case work > change*expected:
		return Always
	case few && width <= Radix:
		return IfShort
	case share < looks*minPiece && !uneven:
		return IfLate
	}
	return Always
}

// widthFor returns the k up to most that minimises work/k and the price of its levels. That
// is a mean, and a third level costs more, as its hand-offs go further.
func widthFor(work, price time.Duration, most int) int {
	k := max(fit(work, HandOff, most), 1)
	for k > Radix && work/time.Duration(Stride(k)) < work/time.Duration(k)+price*time.Duration(depth(k))/2 {
		k = Stride(k)
	}
	return k
}

// Stride is the participants under each of those whom the first of so many recruits.
func Stride(width int) int { return 1 << (depth(width)*radixBits - radixBits) }

// depth is the levels of the tree that recruits so many participants.
func depth(width int) int { return max(bits.Len(uint(width-1))+radixBits-1, radixBits) / radixBits }

// Hands is how many participants the given work pays for, if they must be woken.
func Hands(work time.Duration, c *Call) int {
	return max(fit(work, c.WakePrice, c.Cores), fit(work, max(blockingShare, c.WakePrice), c.Width))
}

// Reach is how many of a pool's workers may take part in the given work.
func Reach(work time.Duration, cores, width int) int {
	if work >= 2*blockingShare {
		return width
	}
	return cores
}

// FixedPatience is how long a Fixed loop waits for a worker to start, before it runs that
// one's part elsewhere. At worst that doubles its time.
func FixedPatience(p *Plan, known bool) time.Duration {
	if !known {
		return maxTrial
	}
	return min(max(p.Work/2, Patience), maxTrial)
}

// Replan is for the rest of a call whose first pieces took far longer than forecast.
func Replan(c *Call, done Tally) Plan {
	left := c.Units - done.Units
	work := TimeOf(left, float32(done.Busy)/float32(done.Units)) + 1
	woken := min(Hands(work, c), c.Width, left)
	return Plan{Width: max(woken, 1), Woken: woken, Work: work, Cut: Always, Offer: woken > 1}
}

// Cuts reports whether to run in pieces, now that there are so many hands, of whom so many are awake.
// If no worker is left to wake, the missing ones are awaited only if they would save more than that costs.
func (p *Plan) Cuts(hands, awake int, allAwake bool) bool {
	occasion := Always
	if hands < p.Width && (!allAwake || p.Work/time.Duration(hands)-p.Work/time.Duration(p.Width) > cutPrice) {
		occasion = IfShort
	} else if awake < hands {
		occasion = IfLate
	}
	return p.Cut >= occasion && (hands > 1 || p.Offer)
}

// InOrder reports whether a few long items should start in order, each on whoever is
// free. The small ones, as at the far edges of a tiling, then come last and fill the gaps.
func (p *Plan) InOrder(c *Call, hands int) bool {
	return c.Kind == Items && p.Offer && hands <= Radix && c.Units > hands && c.Units <= Radix/2*hands
}

// Recruits returns the participants to ask for when so many workers are awake, and
// whether to wake others.
func (p *Plan) Recruits(awake int) (width int, wake bool) {
	if p.Scout {
		return min(p.Width, awake+2), true
	}
	width = min(p.Width, max(p.Woken, awake+1))
	return width, p.Woken > awake+1 || p.Woken >= p.Width
}
