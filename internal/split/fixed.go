package split

import (
	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
)

// fixed gives each of the first slots of a pinned pool the same units on every call. Its own
// units are worker ids. The caller has the id 0 and stands for its seat, so the id of the
// seat goes to the first slot.
type fixed struct {
	work               sched.Work
	units, slots, seat int
}

var fixeds = host.Pool{New: func() any { return new(fixed) }}

func (f *fixed) Run(worker, lo, hi int) {
	for id := lo; id < hi; id++ {
		slot := id
		if id == 0 || id == f.seat {
			slot = f.seat - id
		}
		if each, longer := f.units/f.slots, f.units%f.slots; slot < f.slots {
			f.work.Run(worker, slot*each+min(slot, longer), (slot+1)*each+min(slot+1, longer))
		}
	}
}

// runFixed runs the loop on so many slots, each with its own units.
func (c *Call) runFixed(team *sched.Team, slots int) {
	ids := team.Fix(slots, cost.FixedPatience(&c.plan, c.history.Known()))
	hands, own := team.Recruit(ids, c.Pool.Width(), true)
	if hands == 1 {
		c.runAlone(c.work, c.site, c.history, false)
		return
	}
	f := fixeds.Get().(*fixed)
	*f = fixed{c.inSpans(c.work), c.Units, slots, team.Seat()}
	team.Run(f, 0, own, ids)
	f.work = nil
	fixeds.Put(f)
	c.learnWhole(team, nil, min(hands, slots))
	team.Pace(c.Counts)
}
