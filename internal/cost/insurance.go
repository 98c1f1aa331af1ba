package cost

import "time"

// insurance keeps a loop that has once been heavy ready to be so again.
type insurance struct {
	cover time.Duration // What calls may still spend on being ready.
	// noise is the largest surprise, in nanoseconds, that buys no cover. It grows with each purchase until one is
	// borne out, since among busy goroutines every preemption looks like a surprise.
	noise float32
}

// risk is the work to be ready for.
func (i *insurance) risk() time.Duration { return premium * i.cover }

// learnRisk follows a call whose work took longer than forecast by surprise, which may be 0.
func (i *insurance) learnRisk(o *Outcome, surprise, since time.Duration) {
	i.cover -= min(o.spent(), i.cover-i.cover/2)
	calm := max(since.Abs()-surprise, 0)
	i.noise *= max(1-float32(calm)/float32(noiseMemory), 0)
	switch {
	case surprise <= change*WakeTime:
		return
	case o.Cut && surprise-o.Longest > surprise/premium: // A stall would have been in one piece.
		i.noise = 0
	case float32(surprise) > i.noise:
		i.noise += float32(surprise) / 2
	default:
		return
	}
	i.cover = min(max(i.cover, surprise/premium), priceHalfLife) // A suspend looks the same.
}
