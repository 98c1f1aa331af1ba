package split

import (
	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
)

// runInParts is runUncut with the split that the site has learnt, if it has or needs one.
func (c *Call) runInParts(team *sched.Team, hands, own int) {
	if c.parts = c.site.Parts(c.history, &c.Call, hands); c.parts != nil {
		defer c.parts.Release()
	}
	c.runUncut(team, hands, own)
}

// runWhole runs work in one part for each of so many hands.
func (c *Call) runWhole(team *sched.Team, work sched.Work, hands, own int) {
	if c.parts == nil {
		team.Run(c.inSpans(work), 0, c.history.Kept(c.Units, own, hands), c.Units)
		return
	}
	p := partings.Get().(*parting)
	host.Update(&p.parts, c.parts)
	p.work = work
	team.Run(c.inSpans(p), 0, own, hands)
	p.work = nil
	partings.Put(p)
}

// parting is a loop whose units are the learnt parts of another.
type parting struct {
	work  sched.Work
	parts *cost.Parts
	_     host.Pad
}

var partings = host.Pool{New: func() any { return new(parting) }}

func (p *parting) Run(worker, first, end int) {
	for part, began := first, host.Now(); part < end; part++ {
		if lo, hi := p.parts.Start(part), p.parts.Start(part+1); lo < hi {
			p.work.Run(worker, lo, hi)
		}
		ended := host.Now()
		p.parts.Note(part, host.Elapsed(began, ended))
		began = ended
	}
}
