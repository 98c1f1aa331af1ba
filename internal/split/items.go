package split

import (
	"slices"
	"time"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
)

// items is a short loop of separate items, in one part for each participant. One who finds
// that they have turned heavy leaves the rest of its part, which the caller then shares out.
type items struct {
	// These are written only if they change, which leaves them in the helpers' caches.
	work  sched.Work // One of the front ends' records, so it keeps nothing of the user's alive.
	watch cost.Watch

	leaving host.Mutex
	left    []stretch
	_       host.Pad
}

type stretch struct{ lo, hi int }

var itemLoops = host.Pool{New: func() any { return new(items) }}

func (it *items) Run(worker, lo, hi int) {
	if reached, _ := runWatched(it.work, worker, lo, hi, it.watch, host.Now()); reached < hi {
		it.leaving.Lock()
		defer it.leaving.Unlock()
		it.left = append(it.left, stretch{reached, hi})
	}
}

func (c *Call) runItems(team *sched.Team, hands, own int) {
	it := itemLoops.Get().(*items)
	host.Update(&it.work, c.work)
	host.Update(&it.watch, c.history.Watch(&c.Call, hands, c.history.Serial(&c.Call)))
	c.runWhole(team, it, hands, own)
	if it.left == nil {
		itemLoops.Put(it)
		c.learnWhole(team, hands)
		return
	}
	rest := leftovers{work: c.work, stretches: it.left, first: c.Units}
	slices.SortFunc(rest.stretches, func(a, b stretch) int { return a.lo - b.lo })
	for _, left := range rest.stretches {
		rest.first -= left.hi - left.lo
	}
	c.work = &rest
	c.finish(cost.Tally{Busy: team.Busy, Shortest: team.Busy / time.Duration(hands), Units: rest.first, Pieces: hands})
	c.IDs = max(c.IDs, hands)
}

// leftovers numbers some stretches of a loop as if they were its last units, from first on.
type leftovers struct {
	work      sched.Work
	stretches []stretch
	first     int
}

func (l *leftovers) Run(worker, lo, hi int) {
	start := l.first
	for _, s := range l.stretches {
		end := start + s.hi - s.lo
		if from, to := max(lo, start), min(hi, end); from < to {
			l.work.Run(worker, s.lo+from-start, s.lo+to-start)
		}
		start = end
	}
}
