package sched

import (
	"time"
	"unsafe"

	"github.com/spindle/spindle/internal/atomic"

	"github.com/spindle/spindle/callable"
	"github.com/spindle/spindle/internal/host"
)

// purpose says what a fill is for, and so who gives the slot back.
type purpose uint64

const (
	// forTeam is a part of a loop. The holder releases the slot, unless the worker
	// has done so while idle, or finds the fill taken back.
	forTeam   purpose = iota
	forUser           // A callable. Only the holder releases the slot.
	forSource         // Visits to sources. The worker releases the slot.
	forOffer          // A visit to a loop that is short of hands. The worker releases the slot.

	purposeBits = 2
)

// A worker's presence.
const (
	awake  = iota // Or its wake is on the way.
	asleep        // Parked. Whoever changes this to awake sends it one token.
	absent        // There is no goroutine. Whoever changes this starts one.
)

// orderLine is written by the holder and read by the worker, which spins on it.
type orderLine struct {
	_ host.Align64
	// posted is ticket<<purposeBits | purpose. The worker may read the other fields
	// once it has started that ticket.
	posted atomic.Uint64
	order
}

// holdLine is where callers compete. The worker hardly touches it, so it stays in
// the cache of a caller that comes back.
type holdLine struct {
	_ host.Align64
	// hold only grows, and is even while the slot is free. Its odd values are the tickets.
	hold       atomic.Uint64
	presence   atomic.Uint32
	callable   callable.Callable          // What a user's fill is for,
	invitation atomic.Pointer[invitation] // a source's,
	offer      *Offer                     // and a guest's of a loop.
	rousing    rousing                    // For the worker to see to when it wakes. Peek and poke it.
}

// claimLine stays in the worker's cache, unless a holder loses patience.
type claimLine struct {
	_ host.Align64
	// claim is ticket<<1 of the last fill that was started, or with 1 added, taken back.
	claim          atomic.Uint64
	busy, spinning atomic.Int64 // The worker's time so far.
}

// reportLine is written by the worker and read once by the holder.
type reportLine struct {
	_ host.Align64
	// done is ticket<<1 of the last fill that the worker is through with, plus 1 if it failed.
	done    atomic.Uint64
	took    time.Duration // An estimate, since a later fill may overwrite it.
	failure *Panic
}

// fixture is the rest of a slot, which is seldom written.
type fixture struct {
	pool       *Pool
	index      int
	parker     *host.Parker // Made by each worker, before it first parks.
	goroutines atomic.Int32 // Live workers: 2 while one leaves and the next starts.
	joined     *Signal
}

// slot is a worker's mailbox. Each direction has its own cache line. It fills the
// 512-byte size class, which the allocator aligns to its lines.
type slot struct {
	// The compiler's nil checks read the first byte, so that must be in every cache.
	fixture
	_ [host.LineSize/2 - unsafe.Sizeof(fixture{})]byte
	orderLine
	_ [host.LineSize/2 - unsafe.Sizeof(orderLine{})]byte
	holdLine
	_ [host.LineSize - unsafe.Sizeof(holdLine{})]byte
	claimLine
	_ [host.LineSize - unsafe.Sizeof(claimLine{})]byte
	reportLine
	_ [host.LineSize - unsafe.Sizeof(reportLine{})]byte
}

func newSlot(p *Pool, index int) *slot {
	s := &slot{pool: p, index: index, joined: &p.joins[index].Signal}
	s.presence.Store(absent)
	return s
}

// lease is a hold on a slot.
type lease struct {
	*slot
	ticket uint64
}

// acquire makes the caller the holder, if there is none.
func (s *slot) acquire() (lease, bool) {
	h := s.hold.Load()
	return lease{s, h + 1}, h&1 == 0 && s.hold.CompareAndSwap(h, h+1)
}

func (l lease) holds() bool { return l.hold.Load() == l.ticket }

// release ends the hold, unless the other side has done so.
func (l lease) release() {
	l.releaseQuietly()
	l.announce()
}

// releaseQuietly is for the holder of a loop's part that has ended well. The worker
// announces the slot, unless it soon gets another fill.
func (l lease) releaseQuietly() { l.hold.CompareAndSwap(l.ticket, l.ticket+1) }

// announce lets searches find the slot.
func (s *slot) announce() {
	s.pool.idle.free.Set(s.index, true)
	s.pool.attend()
}

// fill publishes what the holder has written, and reports whether that took a wake.
// The holder posts and then reads the presence; the worker does the reverse.
func (l lease) fill(why purpose) (woke bool) {
	l.posted.Store(l.posting(why))
	return l.rouse()
}

func (l lease) posting(why purpose) uint64 { return l.ticket<<purposeBits | uint64(why) }
func (s *slot) rouse() (woke bool)         { return s.presence.Load() != awake && s.wake() }

// start and takeBack race for a fill, and exactly one succeeds.
func (l lease) start() bool { return l.decide(l.ticket << 1) }

func (l lease) takeBack() bool {
	if !l.decide(l.ticket<<1 | 1) {
		return false
	}
	l.pool.Counts().takeBacks.Inc()
	return true
}

func (l lease) decide(verdict uint64) bool {
	last := l.claim.Load()
	return last>>1 < l.ticket && l.claim.CompareAndSwap(last, verdict)
}

// finish reports the end of the work, and whether a parked holder was woken for it.
func (l lease) finish(took time.Duration, failure *Panic) bool {
	done := l.ticket << 1
	if host.Poke(&l.took, took); failure != nil {
		l.failure = failure
		done++
	}
	l.done.Store(done)
	return l.joined.Notify()
}

func (l lease) finished() bool { return l.done.Load()>>1 >= l.ticket }

func (l lease) failed() bool { return l.slot != nil && l.done.Load() == l.ticket<<1|1 }

// join waits for a fill that has started, and returns its panic, if any.
func (l lease) join(spin time.Duration) (failure *Panic) {
	if !l.finished() {
		l.pool.Join(l.joined, spin, l.finished)
	}
	if l.failed() {
		failure, l.failure = l.failure, nil
	}
	return failure
}

func (s *slot) running() bool {
	claim := s.claim.Load()
	return claim&1 == 0 && claim > s.done.Load()
}

// wake gets the worker going, and reports false if somebody else has.
func (s *slot) wake() bool {
	was := s.presence.Swap(awake)
	if was == awake {
		return false
	}
	process.awake.Inc()
	if was == asleep {
		s.parker.Unpark()
	} else {
		s.spawn()
	}
	s.pool.Counts().wakes.Inc()
	return true
}

// nudge wakes a sleeping worker without giving it work.
func (s *slot) nudge() {
	if s.presence.CompareAndSwap(asleep, awake) {
		process.awake.Inc()
		s.parker.Unpark()
	}
}

// retire turns a sleeping worker into an absent one, unless a token is on its way.
func (s *slot) retire() bool { return s.presence.CompareAndSwap(asleep, absent) }
