package generated

import (
	"math"
	"time"
)

// stretch is a run of iterations that cost the same. It ends where the next starts.
type stretch struct {
	start  int
	each   float64 // The cost of one iteration.
	before float64 // The cost of all earlier stretches.
}

// profile is prefix sums by stretch. By iteration, a long loop's would not fit in
// the cache, and looking up a cost could take longer than the cost.
type profile []stretch

// scaled fills in the sums, so that n iterations take total.
func (p profile) scaled(n int, total time.Duration) profile {
	p = append(p, stretch{start: n})
	for i := 1; i < len(p); i++ {
		p[i].before = p[i-1].upTo(p[i].start)
	}
	scale := float64(total) / p[len(p)-1].before
	for i := range p {
		p[i].each *= scale
		p[i].before *= scale
	}
	return p
}

func (s stretch) upTo(i int) float64 { return s.before + s.each*float64(i-s.start) }

// before is the cost of the iterations [0, i).
func (p profile) before(i int) time.Duration {
	for len(p) > 1 {
		if half := len(p) / 2; p[half].start <= i {
			p = p[half:]
		} else {
			p = p[:half]
		}
	}
	return time.Duration(math.Round(p[0].upTo(i)))
}
