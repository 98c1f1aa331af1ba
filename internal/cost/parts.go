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
	slowest stretch // The part that took longest, when last learnt from.
	_       host.Pad
	bounds  []int // One more than there are parts. A part may be empty.
	times   []partTime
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
	if flattened || len(parts.bounds) != hands+1 || parts.bounds[hands] != c.Units {
		parts.bounds = parts.profile.cut(parts.bounds, c.Units, hands)
	}
	if len(parts.times) < hands {
		parts.times, parts.profile = make([]partTime, hands), slices.Grow(parts.profile, hands)
	}
	return parts
}

// Release ends a call's use.
func (p *Parts) Release() { p.taken.Store(false) }

// Start is the first unit of a part, or the end of the last.
func (p *Parts) Start(part int) int { return p.bounds[part] }

// Note is called by whoever has run a part.
func (p *Parts) Note(part int, took time.Duration) { p.times[part].Store(int64(took)) }

// Learn moves the bounds after a call in which all parts were noted, and adds their shape to its outcome.
func (p *Parts) Learn(h *History, c *Call, o *Outcome) {
	times := p.times[:o.Hands]
	for i := range times {
		if p.bounds[i] == p.bounds[i+1] {
			o.Pieces--
		}
	}
	if o.Shortest = o.Busy / time.Duration(o.Pieces); differ(o.Busy, h.work(c)+time.Duration(o.Pieces)*h.setup) {
		return
	}
	for i := range times {
		host.PrepareRead(unsafe.Pointer(&times[i]))
	}
	var sum time.Duration
	var slowest stretch
	for i := range times {
		took := time.Duration(times[i].Load())
		if sum += took; float64(took) > slowest.cost {
			slowest = stretch{float64(p.bounds[i+1] - p.bounds[i]), float64(took)}
		}
	}
	mean := sum / time.Duration(o.Hands)
	balanced := time.Duration(slowest.cost)-mean < max(mean/looks, HandOff)
	closer := slowest.length < p.slowest.length || slowest.cost < p.slowest.cost*(1-1.0/looks)
	p.slowest = slowest
	if o.shape = h.nextShape(balanced, closer && slowest.length > 1); balanced {
		return
	}
	var damping time.Duration
	if o.shape == uneven { // Half of each step, since by now much of it is noise.
		damping = mean
	}
	p.profile = p.profile[:0]
	for i := range times {
		if lo, hi := p.bounds[i], p.bounds[i+1]; lo < hi {
			p.profile = append(p.profile, stretch{float64(hi - lo), float64(time.Duration(times[i].Load()) + damping + 1)})
		}
	}
	p.bounds = p.profile.cut(p.bounds, c.Units, o.Hands)
}

// nextShape goes on with full steps as long as each leaves a slowest part that is closer to an even one.
func (b *balance) nextShape(balanced, closer bool) shape {
	switch {
	case b.shape == unmeasured && balanced:
		return level
	case b.shape == unmeasured || b.shape == moving && !balanced && closer:
		return moving
	}
	return uneven
}

// learnShape allows only a few full steps, and has a level loop measured again now and then.
func (b *balance) learnShape(o *Outcome) {
	switch b.shapeAge++; {
	case o.shape != unmeasured && o.shape != b.shape:
		b.shape, b.shapeAge = o.shape, 0
	case b.shape == moving && b.shapeAge >= settled/2:
		b.shape = uneven
	case b.shape == level && b.shapeAge > piecesPerShare:
		b.shape = unmeasured
	}
}
