package cost

import (
	"slices"
	"time"
	"unsafe"

	"github.com/spindle/spindle/internal/atomic"
	"github.com/spindle/spindle/internal/host"
)

// Parts is the split of a loop among more than two participants. Its bounds move until all
// parts take equally long. In a short loop that is far cheaper than the rounds of steals
// that would do the same. One call has it at a time.
type Parts struct {
	taken   atomic.Bool
	profile profile
	// least is each part's shortest time, as a multiple of the mean, over so many samples.
	least   []float64
	samples int
	// undecided counts samples since the last verdict, with whatever number of parts.
	undecided int
	slowest   stretch // The part that caused the last move.
	_         host.Pad
	bounds    []int // One more than there are parts. A part may be empty.
	times     []partTime
}

// splits is by the address of the site, which has no room in its line.
var splits host.Map[uintptr, Parts]

type partTime struct {
	_ host.Align64
	atomic.Int64
	_ [host.LineSize - 8]byte
}

// shape is what is known of where a loop's cost lies.
type shape uint8

const (
	unmeasured shape = iota
	level            // Even parts will do.
	moving           // The bounds are still far from their best.
	uneven
)

// Parts returns the site's split for a call on so many hands, or nil if that should be even.
// The caller must release it.
func (s *Site) Parts(h *History, c *Call, hands int) *Parts {
	shape := h.shape
	if shape == level || c.Units <= hands {
		return nil
	}
	parts := splits.Ensure(uintptr(unsafe.Pointer(s)))
	if parts.taken.Swap(true) {
		return nil
	}
	flattened := (shape == unmeasured || parts.profile == nil) && parts.profile.flatten()
	reshaped := flattened || len(parts.bounds) != hands+1
	if reshaped {
		parts.samples = 0
	}
	if reshaped || parts.bounds[hands] != c.Units {
		parts.bounds = parts.profile.cut(parts.bounds, c.Units, hands)
	}
	if len(parts.times) < hands {
		parts.times, parts.least = make([]partTime, hands), make([]float64, hands)
		parts.profile = slices.Grow(parts.profile, hands)
	}
	return parts
}

// Release ends a call's use.
func (p *Parts) Release() { p.taken.Store(false) }

// Start is the first unit of a part, or the end of the last.
func (p *Parts) Start(part int) int { return p.bounds[part] }

// Note is called by whoever has run a part.
func (p *Parts) Note(part int, took time.Duration) { p.times[part].Store(int64(took)) }

// Learn follows a call in which all parts were noted. It moves the bounds once some part has been too
// slow for long enough, the sooner the slower. Chance seldom does that to the same part each time.
func (p *Parts) Learn(h *History, c *Call, o *Outcome) {
	for i := range o.Hands {
		host.PrepareRead(unsafe.Pointer(&p.times[i]))
		if p.bounds[i] == p.bounds[i+1] {
			o.Pieces--
		}
	}
	o.Shortest = o.Busy / time.Duration(o.Pieces)
	if differ(o.Busy, h.work(c)+time.Duration(o.Pieces)*h.setup) {
		return
	}
	mean := float64(o.Busy+1) / float64(o.Hands)
	// An interrupt cannot explain a part that had most of the time that was forecast.
	longest := p.longest(o.Hands)
	certain := longest > float64(o.Busy)*3/4
	if certain || h.shape == uneven && longest > change*mean { // Earlier samples may be of another shape.
		p.samples = 0
	}
	slowest := p.sample(o.Hands, mean)
	excess := slowest.cost - 1
	p.undecided++
	switch {
	case excess*mean > float64(HandOff) && (certain || h.shape.proves(excess, p.samples)):
		closer := slowest.length < p.slowest.length || slowest.cost < p.slowest.cost*(1-1.0/looks)
		o.shape, p.slowest = h.shape.afterMove(closer && slowest.length > 1), slowest
		p.move(c, o.shape == uneven && p.samples == 1)
	case excess < 1.0/looks || p.undecided >= looks:
		o.shape = h.shape.whenBalanced()
	default:
		o.unproven = h.shape == unmeasured
		return
	}
	p.samples, p.undecided = 0, 0
}

// proves reports whether to act on a part that has been longer than the mean by excess in so many samples.
func (s shape) proves(excess float64, samples int) bool {
	if s == moving {
		return excess >= 1.0/looks
	}
	return excess*float64(samples) >= 1 && (samples > 1 || s == uneven)
}

func (p *Parts) longest(hands int) (took float64) {
	for i := range hands {
		took = max(took, float64(p.times[i].Load()))
	}
	return took
}

// sample adds the last call's times to least, and returns the part that is the slowest by that.
func (p *Parts) sample(hands int, mean float64) (slowest stretch) {
	for i := range hands {
		took := float64(p.times[i].Load()+1) / mean
		if p.samples == 0 || took < p.least[i] {
			p.least[i] = took
		}
		if p.least[i] > slowest.cost {
			slowest = stretch{float64(p.bounds[i+1] - p.bounds[i]), p.least[i]}
		}
	}
	p.samples++
	return slowest
}

// move may go halfway, which suits the old and the new cost alike.
func (p *Parts) move(c *Call, halfway bool) {
	hands, old := len(p.bounds)-1, 0.0
	if halfway {
		old = 1
	}
	p.profile = p.profile[:0]
	for i := range hands {
		if lo, hi := p.bounds[i], p.bounds[i+1]; lo < hi {
			p.profile = append(p.profile, stretch{float64(hi - lo), p.least[i] + old})
		}
	}
	p.bounds = p.profile.cut(p.bounds, c.Units, hands)
}

// afterMove goes on with full steps as long as each leaves a slowest part that is closer to an even one.
func (s shape) afterMove(closer bool) shape {
	if s == unmeasured || s == moving && closer {
		return moving
	}
	return uneven
}

// whenBalanced is level only if the bounds have never had to move.
func (s shape) whenBalanced() shape {
	if s == unmeasured {
		return level
	}
	return uneven
}

// learnShape allows only a few full steps, and has a level loop measured again now and then.
func (b *balance) learnShape(o *Outcome) {
	b.shapeAge++
	switch {
	case o.shape != unmeasured && o.shape != b.shape:
		b.shape, b.shapeAge = o.shape, 0
	case b.shape == moving && b.shapeAge >= settled/2:
		b.shape = uneven
	case b.shape == level && b.shapeAge > piecesPerShare:
		b.shape = unmeasured
	}
}
