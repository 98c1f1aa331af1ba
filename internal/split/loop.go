package split

import (
	"cmp"
	"math/bits"
	"time"

	"github.com/spindle/spindle/internal/atomic"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
)

// loop is the shared state of a call that runs in pieces. Its records are reused on one pool.
type loop struct {
	// The first line changes with each call.
	work     sched.Work
	ticket   uint64
	began    time.Duration // If there is a scout.
	stepTime float32       // What a step has been measured to take, in nanoseconds, or 0. Peek and poke it.
	_        host.Pad
	// The rest is written only if it changes, which leaves it in the helpers' caches.
	layout
	entry   sched.Work // What helpers and guests run.
	shares  []share    // By worker id.
	used    atomic.Int32
	stopped atomic.Bool // A body has panicked.
	// hungry says that there may be a free id, so that work which proves long should be offered.
	hungry atomic.Bool
	// deserted says that a helper has left its range for more urgent work.
	deserted atomic.Bool
	_        host.Pad
	offer    sched.Offer
}

// layout is how a call's units are dealt. A range word counts steps of 1<<shift units.
type layout struct {
	pool         *sched.Pool
	scope        *sched.Scope
	call         cost.Call
	cutter       cost.Cutter
	base, steps  int // The first unit, and the steps from there to the last.
	shift        int
	homes        int  // The shares that start with a range.
	inOrder      bool // See cost.InOrder. All claim from the first share, which has the whole range.
	offers       bool // See cost.Plan.Offer.
	seat, extent int  // For offers: the caller's slot, and the pool's width.
}

// runCut runs the units that are not done yet in pieces, on a team of so many hands.
func (c *Call) runCut(team *sched.Team, hands, own int) {
	l, ok := c.Pool.Records().Get().(*loop)
	if !ok {
		l = new(loop)
	}
	l.begin(c, team.Seat(), hands)
	l.run(c, team, own)
	team.Ended, c.IDs = host.Now(), int(l.used.Load())

	if c.IDs > 1 {
		c.Counts.Shared.Inc()
	} else {
		c.Counts.Inline.Inc()
	}
	wall := c.done.Busy + host.Elapsed(team.Began, team.Ended)
	if c.history.Surveys(&c.Call) || c.history.Wants(&c.Call, max(team.Busy, wall), hands, team.Ended) {
		o := cost.Outcome{Wall: wall, Cut: true, Woke: team.Woke, TookBack: team.TookBack}
		o.Tally, o.Hands = l.tally()
		o.Add(&c.done)
		c.learn(&o, team.Ended)
	}
	c.Pool.Records().Put(l) // One that a panic has stopped is never used again.
}

func (l *loop) begin(c *Call, seat, hands int) {
	call, base, used := c.Call, c.done.Units, hands
	if call.Width = min(c.Width, c.Units); exposing() {
		base, used = exposedUnits, max(hands, exposedUnits)
	}
	if len(l.shares) < call.Width {
		l.shares = make([]share, call.Width)
	}
	if l.ticket = (l.ticket + 1) % tickets; l.ticket == 0 {
		clear(l.shares) // No word may be left from the last time round.
		l.ticket++
	}
	if l.work, l.began, l.stepTime = c.work, 0, 0; c.plan.Scout {
		l.began = host.Now()
	}
	shift := max(bits.Len(uint(c.Units-base))-rangeBits+1, 0)
	steps := (c.Units-base-1)>>shift + 1
	host.Update(&l.layout, layout{
		pool: c.Pool, scope: c.Scope, call: call, cutter: c.history.Cutter(&c.Call, &c.plan, max(steps, 1), hands),
		base: base, steps: steps, shift: shift, homes: hands, inOrder: c.plan.InOrder(&c.Call, hands), offers: c.plan.Offer, seat: seat, extent: c.Pool.Width(),
	})
	if l.used.Load() != int32(used) {
		l.used.Store(int32(used))
	}
	if hungry := !c.plan.Offer || max(hands, c.plan.Woken) < call.Width; l.hungry.Load() != hungry {
		l.hungry.Store(hungry)
	}
}

// run returns, or goes on with a panic, once the team and all guests have ended.
func (l *loop) run(c *Call, team *sched.Team, own int) {
	var w *witness
	entry := sched.Work(l)
	if exposing() {
		w = &witness{loop: l}
		entry = w
	}
	if host.Update(&l.entry, c.inSpans(entry)); w != nil {
		w.begin()
	}
	if l.homes < c.plan.Woken {
		l.askFor(c.plan.Woken-l.homes, c.reach(), l.seat)
	}
	team.Steals()
	l.withGuests(w, func() { team.Run(l.entry, 0, own, l.homes) })
	for l.deserted.Load() {
		l.deserted.Store(false)
		l.withGuests(nil, func() { l.Run(0, 0, int(l.used.Load())) })
	}
	l.work = nil
}

// withGuests calls fn, waits for all who have joined in, and goes on with the first panic.
func (l *loop) withGuests(w *witness, fn func()) {
	var first *sched.Panic
	keep := func(failure *sched.Panic) {
		first.StandFor(failure)
		first = cmp.Or(first, failure)
	}
	exiting := true
	defer func() {
		if w != nil {
			keep(w.end())
		}
		if keep(l.pool.End(&l.offer)); !exiting {
			sched.Raise(first)
		}
	}()
	sched.Catch(fn, &first)
	exiting = false
}

// tally sums up the call, and counts those who took part.
func (l *loop) tally() (all cost.Tally, hands int) {
	for i := range l.used.Load() {
		if s := &l.shares[i]; s.ticket == l.ticket && s.cutter.Pieces > 0 {
			all.Add(&s.cutter.Tally)
			hands++
		}
	}
	return all, hands
}

// unit is the first unit of a step, or the end of the last.
func (l *loop) unit(step int) int {
	if step == l.steps {
		return l.call.Units
	}
	return l.base + step<<l.shift
}
