package sched

import (
	"math/bits"
	"slices"
	"time"
	"unsafe"

	"github.com/spindle/spindle/internal/atomic"
	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
)

// Work is something that can be run a range at a time.
type Work interface{ Run(worker, lo, hi int) }

// order asks a participant to run a range, with the help of width-1 others. They
// get the worker ids after its own.
type order struct {
	work      Work
	lo, hi    int
	id, width int16
	steals    bool
	search
	scope *Scope
}

// Team is one participant and the helpers that it recruits itself. Each of those
// leads a team in turn, so the participants form a tree of radix cost.Radix.
type Team struct {
	pool *Pool
	order
	stride   int // The participants under each member, the member included.
	kept     int // The leader's part ends here.
	size     int
	patience time.Duration         // For helpers to start, if that is more than usual.
	helpers  [cost.Radix - 1]lease // A nil slot has been joined.
	// A contended team has the leader's recent helpers from heldBefore on.
	leader     *caller
	heldBefore int
	claim      claim // Only the caller's team may have one.

	// Forecast is the time of all the work, which one helper may turn out to have. It may be 0.
	Forecast time.Duration

	// Woke says that a helper was woken, and TookBack that one never started.
	Woke, TookBack bool
	// Began and Ended are readings of the clock around the leader's own part.
	Began, Ended time.Duration
	// Busy is the time of all the parts. Waited says that the leader ended first, and Stalled
	// that it ran out of patience.
	Busy            time.Duration
	Waited, Stalled bool
}

// Prepare is the caller's first step. It lets the first order line travel here while
// the caller makes its plan.
func (t *Team) Prepare(p *Pool, scope *Scope) {
	t.pool, t.scope, t.seat = p, scope, int16(p.seat(scope))
	if len(p.slots) > 1 {
		if s := p.usualSlot(1, int(t.seat)); s.hold.Load()&1 == 0 {
			host.PrepareWrite(unsafe.Pointer(&s.posted))
		}
	}
}

// Seat is the slot that the caller stands for, or -1.
func (t *Team) Seat() int { return int(t.seat) }

// Fix prepares for a loop whose parts belong to the first so many slots of a pinned pool, and
// returns the worker ids that it needs. If the caller is on the CPU of none of those slots,
// it gets an id with no part, provided that there is a P for it.
func (t *Team) Fix(slots int, patience time.Duration) (ids int) {
	t.patience = patience
	if p := t.pool; int(t.seat) < slots && p.placement.cpus[t.seat] == callersCPU() {
		return slots
	} else if slots < int(p.procs.Load()) {
		t.seat = int16(slots)
		return slots + 1
	}
	t.seat = 0
	return slots
}

// Steals says that the work's participants take over each other's parts, so that one
// which is taken back needs no helpers of its own.
func (t *Team) Steals() { t.steals = true }

// Recruit takes workers for a loop of up to width participants, from the first reach
// of the pool's. It never blocks. It returns the participants to expect, and the
// number of them under the leader itself. If there are several, Run must follow.
func (t *Team) Recruit(width, reach int, wake bool) (hands, own int) {
	t.reach, t.wake, t.stride = int16(reach), wake, cost.Stride(width)
	if t.spare == 0 && !t.contended {
		t.spare = int16(width)
	}
	if t.contended && width > 1 {
		t.recruitRecent(width)
	} else {
		for id := t.stride; id < width && t.enlist(t.pool.usualSlot(int(t.id)+id, int(t.seat))); {
			id += t.stride
		}
	}
	t.pool.hasten()
	if t.size == 0 {
		t.stride = 1
	}
	t.width = int16(min(width, (t.size+1)*t.stride))
	return int(t.width), t.stride
}

// enlist takes that slot or, failing that, another.
func (t *Team) enlist(s *slot) bool {
	l, ok := s.acquireOrAnother(t.search)
	if ok {
		t.helpers[t.size] = l
		t.size++
	}
	return ok
}

// Run runs the units from lo to hi, and returns when all have ended. The leader's own
// participants get those below kept, and the others even parts of the rest. There
// must be a unit for each. It goes on with the panic of any helper.
func (t *Team) Run(work Work, lo, kept, hi int) {
	t.work, t.lo, t.kept, t.hi = work, lo, kept, hi
	for i, from := 0, kept; i < t.size; i++ {
		l := t.helpers[i]
		from = t.orderFor(i, from, &l.order)
		if i < t.size-1 {
			atomic.Publish(&l.posted, l.posting(forTeam))
		} else {
			l.posted.Store(l.posting(forTeam)) // The fence for them all.
		}
	}
	for _, l := range t.helpers[:t.size] {
		t.Woke = l.rouse() || t.Woke
	}
	if t.Woke {
		host.Expose()
	}
	// A panic is caught before the wait for the helpers, so that it is logged if they never end.
	var failure *Panic
	defer t.dismiss(&failure)
	Catch(t.takePart, &failure)
	Raise(failure)
}

func (t *Team) takePart() {
	work, lo, kept := t.work, t.lo, t.kept
	t.Began = host.Now()
	if t.stride == 1 {
		work.Run(int(t.id), lo, kept)
		t.prefetchReports(0)
		t.Ended = host.Now()
		t.Busy = host.Elapsed(t.Began, t.Ended)
	} else {
		t.Busy = t.pool.lead(&order{work, lo, kept, t.id, int16(t.stride), t.steals, t.search, t.scope})
		t.prefetchReports(0)
		t.Ended = host.Now()
	}
	t.join()
}

// prefetchReports lets the misses overlap that reading the helpers' reports would take in turn.
func (t *Team) prefetchReports(from int) {
	for _, l := range t.helpers[from:t.size] {
		host.PrepareRead(unsafe.Pointer(&l.done))
	}
}

// orderFor writes a helper's order, field by field, since a copy would wait for each
// store to the stack. It returns where the next part starts.
func (t *Team) orderFor(helper, from int, o *order) (to int) {
	to, first := t.end(helper), int16((helper+1)*t.stride)
	o.work, o.lo, o.hi, o.scope = t.work, from, to, t.scope
	o.id, o.width = t.id+first, min(int16(t.stride), t.width-first)
	o.reach, o.seat, o.spare = t.reach, t.seat, t.spare
	o.wake, o.steals, o.contended = t.wake, t.steals, t.contended
	return to
}

// end is where the part of a helper ends.
func (t *Team) end(helper int) int {
	if helper == t.size-1 {
		return t.hi
	}
	units, hands, before := t.hi-t.kept, int(t.width)-t.stride, (helper+1)*t.stride
	return cost.Round(t.kept+units/hands*before+min(units%hands, before), units/hands)
}

// lead carries out an order, and returns the time of all its parts.
func (p *Pool) lead(o *order) time.Duration {
	if o.width > 1 {
		t := Team{pool: p, order: *o}
		if hands, _ := t.Recruit(int(o.width), int(o.reach), o.wake); hands > 1 {
			each := (o.hi - o.lo) / hands
			t.Run(o.work, o.lo, cost.Round(o.lo+each*t.stride+min((o.hi-o.lo)%hands, t.stride), each), o.hi)
			return t.Busy
		}
	}
	began := host.Now()
	o.work.Run(int(o.id), o.lo, o.hi)
	return host.Elapsed(began, host.Now())
}

// join waits a moment for the helpers, runs the parts of those that have not started,
// and then waits for the rest.
func (t *Team) join() {
	var spin Spinner
	for i := 0; i < t.size; {
		if t.helpers[i].finished() {
			i++
		} else if t.Waited = true; !spin.Wait(max(t.patience, cost.Patience*time.Duration(bits.Len(uint(t.stride))))) {
			t.Stalled = true
			t.takeBack()
			break
		} else {
			t.prefetchReports(i + 1)
		}
	}
	if k := &t.claim; t.Stalled && k.count != nil { // The loop has no more use for workers, but its last body may.
		k.count.Sub(k.amount)
		defer k.count.Add(k.amount)
	}
	for i := range t.size {
		if l := t.helpers[i]; l.slot != nil {
			t.helpers[i].slot = nil
			if l.done.Load() != l.ticket<<1 {
				if failure := l.join(cost.JoinSpin(max(t.Ended-t.Began, 2*t.Forecast), t.pool.Cores())); failure != nil {
					l.release()
					Raise(failure)
				}
			}
			t.Busy += host.Peek(&l.took)
			if l.releaseQuietly(); !t.contended {
				l.announce()
			}
		}
	}
	t.size = 0
}

// takeBack leaves the slots for their workers to release, so that nobody counts on
// one of those again until it has shown up.
func (t *Team) takeBack() {
	for i, from := 0, t.kept; i < t.size; i, from = i+1, t.end(i) {
		l := t.helpers[i]
		if l.finished() || !l.takeBack() {
			continue
		}
		t.helpers[i].slot, t.TookBack = nil, true
		l.setSpinning(false) // Until it is seen to spin again.
		var o order
		if t.orderFor(i, from, &o); o.width == 1 || t.steals {
			o.id, o.width = t.id, 1
		}
		if !slices.ContainsFunc(t.helpers[:t.size], lease.failed) {
			t.Busy += t.pool.lead(&o)
		}
	}
}

// dismiss waits for the helpers that have started, if the leader is panicking.
func (t *Team) dismiss(failure **Panic) {
	if t.leader != nil {
		t.returnRecent()
	}
	for _, l := range t.helpers[:t.size] {
		if l.slot != nil && !l.takeBack() {
			(*failure).StandFor(l.join(0))
			l.release()
		}
	}
}
