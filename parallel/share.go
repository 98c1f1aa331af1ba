package parallel

import (
	"time"

	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/clock"
	"github.com/spindle/spindle/internal/cpu"
	"github.com/spindle/spindle/internal/meter"
	"github.com/spindle/spindle/internal/race"
)

// share is one participant of a loop: it recruits others, runs its own range in
// pieces, then steals until those it recruited have finished.
type share struct {
	order
	_ cpu.Pad

	_ cpu.Align64
	// rest is the units that nobody has claimed, as lo<<32 | hi. The owner claims
	// from lo and thieves from hi. The word says all there is, so ABA is harmless.
	rest   atomic.Uint64
	busy   time.Duration // In bodies, its own and those of the helpers it has collected.
	regret time.Duration // The longest piece that should have been shared or cut.
	begun  atomic.Bool   // Only under the race detector.
	_      cpu.Pad

	pace
	team
	_ cpu.Pad
}

// order is what a recruiter writes and its helper reads: one cache line.
type order struct {
	kernel kernel
	loop   *loop
	lo, hi int32
	cost   float32 // Expected nanoseconds for a unit, or 0 if unknown.
	lead   int32   // See history.Site.Lead.
	id     int32
	crowd  int16 // The ids that the recruiter meant to use.
	// brief says that the range is to be run in one piece, with no stealing and no
	// report. Either would cost more in cache misses than it could save.
	brief bool
}

// unsettled is an empty range word whose owner is about to publish a range. A
// joiner must not block on seeing it, or it would sit out the rest of the loop.
const unsettled = 1<<32 | 1

func pack(lo, hi int) uint64          { return uint64(lo)<<32 | uint64(hi) }
func unpack(word uint64) (lo, hi int) { return int(word >> 32), int(uint32(word)) }

// Call is a helper's entry, on its worker.
func (s *share) Call(int) {
	l := s.loop
	if race.Enabled {
		s.begun.Store(true)
	}
	if l.meter.Watching(l.name) {
		defer l.meter.Begin(meter.Loop, l.name).End()
	}
	if try, ok := s.kernel.(*tryKernel); ok {
		defer try.label()()
	}
	if s.brief && s.id&1 != 0 { // An odd id has no helpers to see to.
		s.kernel.run(l, int(s.id), l.base+int(s.lo), l.base+int(s.hi))
		return
	}
	s.busy = 0
	s.participate()
}

func (s *share) participate() {
	completed := false
	defer func() {
		if !completed {
			s.abandon()
		}
	}()
	s.regret, s.outcome = 0, prompt
	s.pace = pace{expected: s.cost}
	s.drain(int(s.lo), int(s.hi))
	s.join()
	completed = true
}

// abandon stops the loop after a panic or Goexit, and waits for running bodies.
func (s *share) abandon() {
	s.loop.stopped.Store(true)
	s.rest.Store(0)
	s.dismiss()
}

// drain runs the units from lo to hi, except those that it gives away or loses to thieves.
func (s *share) drain(lo, hi int) {
	l := s.loop
	for lo < hi && !l.stopped.Load() {
		if s.elapsed >= s.recruitAt {
			hi = s.recruit(lo, hi)
		}
		end := hi
		if !s.brief || s.measured > 0 {
			end = lo + s.firstPiece(hi-lo, s.shortHanded())
		}
		published := end < hi
		if published {
			s.rest.Store(pack(end, hi))
		} else {
			s.settle()
		}
		for began := clock.Now(); ; began = s.endedAt {
			s.kernel.run(l, int(s.id), l.base+lo, l.base+end)
			s.endedAt = clock.Now()
			s.account(end-lo, s.endedAt-began)
			if !published {
				return
			}
			if l.stopped.Load() || s.elapsed >= s.recruitAt && s.hasVacancy() {
				lo, hi = unpack(s.rest.Swap(unsettled))
				break
			}
			if lo, end = s.claim(); lo == end {
				return
			}
		}
	}
	s.settle()
}

func (s *share) settle() {
	if s.rest.Load() == unsettled {
		s.rest.Store(0)
	}
}

func (s *share) account(units int, took time.Duration) {
	s.busy += took
	if took > s.regret && (s.alone() || s.surprises(units, took)) {
		s.regret = took
	}
	s.observe(units, took)
}

// claim takes the next piece off the front of the share's own range.
func (s *share) claim() (lo, end int) {
	for {
		word := s.rest.Load()
		lo, hi := unpack(word)
		if lo == hi {
			return 0, 0
		}
		if end = lo + s.nextPiece(hi-lo); s.rest.CompareAndSwap(word, pack(end, hi)) {
			return lo, end
		}
	}
}

// rob takes the far half of the share's unclaimed range, for another participant.
func (s *share) rob() (lo, hi int) {
	for {
		word := s.rest.Load()
		lo, hi := unpack(word)
		if lo == hi {
			return 0, 0
		}
		if mid := lo + (hi-lo)/2; s.rest.CompareAndSwap(word, pack(lo, mid)) {
			return mid, hi
		}
	}
}
