package split

import (
	"slices"
	"time"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
)

// watched is a short loop in one part for each participant, whose parts are uneven or
// watched by its plan. One who finds its part heavy leaves the rest, which the caller then shares out.
type watched struct {
	// These are written only if they change, which leaves them in the helpers' caches.
	work      sched.Work  // It is kept only if it is a front end's record, which keeps nothing of the user's alive.
	parts     *cost.Parts // If it is not nil, the team's units are those.
	watch     cost.Watch
	unwatched int // See cost.Plan.Unwatched.

	leaving host.Mutex
	left    []stretch
	_       host.Pad
}

type stretch struct{ lo, hi int }

var watchedLoops = host.Pool{New: func() any { return new(watched) }}

func (w *watched) Run(worker, lo, hi int) {
	began := host.Now()
	if w.parts == nil {
		w.runPart(worker, lo, hi, began)
		return
	}
	for part := lo; part < hi; part++ {
		if from, to := w.parts.Start(part), w.parts.Start(part+1); from < to {
			w.runPart(worker, from, to, began)
		}
		ended := host.Now()
		w.parts.Note(part, host.Elapsed(began, ended))
		began = ended
	}
}

func (w *watched) runPart(worker, lo, hi int, began time.Duration) {
	if hi-lo <= w.unwatched {
		w.work.Run(worker, lo, hi)
	} else if reached, _ := runWatched(w.work, worker, lo, hi, w.watch, began); reached < hi {
		w.leaving.Lock()
		defer w.leaving.Unlock()
		w.left = append(w.left, stretch{reached, hi})
	}
}

// runInParts runs the loop as a watched one, split by parts or, if that is nil, evenly.
func (c *Call) runInParts(team *sched.Team, parts *cost.Parts, hands, own int) {
	w := watchedLoops.Get().(*watched)
	host.Update(&w.parts, parts)
	host.Update(&w.watch, c.history.Watch(&c.Call, hands, c.history.Serial(&c.Call)))
	host.Update(&w.unwatched, c.plan.Unwatched(&c.Call, hands))
	kept, units := own, hands
	if parts == nil {
		kept, units = c.history.Kept(c.Units, own, hands), c.Units
	} else {
		defer parts.Release()
	}
	if c.Kind == cost.Items {
		host.Update(&w.work, c.work)
	} else {
		w.work = c.work
	}
	if team.Run(c.inSpans(w), 0, kept, units); c.Kind != cost.Items {
		w.work = nil
	}
	if w.left == nil {
		watchedLoops.Put(w)
		c.learnWhole(team, parts, hands)
		return
	}
	rest := leftovers{work: c.work, stretches: w.left, first: c.Units}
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
