package parallel

import (
	"math/bits"
	"time"

	"github.com/spindle/spindle/internal/race"
	"github.com/spindle/spindle/pool"
)

const (
	// minShare is the least work worth handing to a spinning worker.
	minShare = 250 * time.Nanosecond
	// minCrowdedShare is the least worth handing to a worker beyond the cores,
	// which helps only if bodies block.
	minCrowdedShare = 200 * time.Microsecond
	// trusted is the most that a forecast alone may claim when asking for a wake.
	trusted = 20 * time.Microsecond
	// plenty is remaining work that pays for a wake by itself.
	plenty = 100 * time.Microsecond
	// benefitOfDoubt is what work of unknown cost claims: enough for a wake,
	// unless the last few did harm.
	benefitOfDoubt = time.Millisecond
	// unbounded stands for the time of work that has never been measured.
	unbounded = time.Hour

	maxLevels = 12 // log2(pool.MaxWorkers)
)

// team is a participant's helpers. Ids form a binomial tree: the helper at level
// k has the id 2^k higher, and recruits the 2^k-1 ids after its own. So nobody
// starts or joins more than log P others.
type team struct {
	active   uint // A bit for each level whose slot is held.
	offered  bool // Some helper was recruited during this call.
	outcome  outcome
	reach    int // The ids that may be in use.
	handOffs int // Fills and joins over the record's life, for tests.
	slots    [maxLevels]pool.Slot
}

// outcome is how the join went.
type outcome uint8

const (
	prompt outcome = iota
	waited
	tookBack
)

// levels is a bit for each helper that s may have.
func (s *share) levels() uint {
	room := uint(s.loop.width - int(s.id))
	if s.id != 0 {
		room = min(room, uint(s.id&-s.id))
	}
	return 1<<bits.Len(room-1) - 1
}

func (s *share) alone() bool       { return s.id == 0 && s.active == 0 }
func (s *share) shortHanded() bool { return s.active != s.levels() }

func (s *share) hasVacancy() bool {
	s.collect()
	if !s.shortHanded() {
		s.recruitAt = s.elapsed + recruitEvery
	}
	return s.shortHanded()
}

func (s *share) helper(level int) *share {
	id := s.id + 1<<level
	h := s.loop.shares[id].Load()
	if h == nil {
		h = &share{order: order{loop: s.loop, id: id}}
		s.loop.shares[id].Store(h)
	}
	return h
}

// recruit hands the upper parts of a range to free workers, and returns where the rest ends.
func (s *share) recruit(lo, hi int) int {
	s.recruitAt = s.elapsed + recruitEvery
	s.reach = int(s.crowd)
	vacant := s.levels() &^ s.active
	if vacant == 0 {
		s.brief = s.brief && s.id != 0
		return hi
	}
	l, id, cost := s.loop, int(s.id), s.estimate()
	work := unbounded
	if cost > 0 {
		work = timeOf(hi-lo, cost)
	}
	end := id + s.hands(hi-lo, work)
	s.reach = max(s.reach, end)
	worth := s.worth(work, cost)
	if s.id == 0 {
		// With ids to spare, a probe must check that the loop is as short as it was.
		s.brief = s.measured == 0 && end == l.width && work <= briefShare*time.Duration(end)
	}
	brief := s.brief && s.measured == 0

	hands := 1
	for v := vacant; v != 0; v &= v - 1 {
		hands += subtree(id, bits.TrailingZeros(v), end)
	}
	for level := bits.Len(vacant) - 1; level >= 0; level-- {
		size := subtree(id, level, end)
		if vacant>>level&1 == 0 || size == 0 {
			continue
		}
		if slot := &s.slots[level]; hi-lo > 1 && l.crew.Borrow(slot, id+1<<level, worth) {
			mid := lo + s.kept(hi-lo, size, hands, cost)
			h := s.helper(level)
			h.kernel, h.lo, h.hi, h.crowd = s.kernel, int32(mid), int32(hi), int16(s.reach)
			h.cost, h.lead, h.brief = s.expected, s.lead, brief
			if !brief {
				h.rest.Store(unsettled)
			}
			if race.Enabled {
				h.begun.Store(false)
			}
			slot.Fill(h)
			s.active |= 1 << level
			s.handOffs++
			hi = mid
		}
		hands -= size
	}
	if s.id == 0 && s.shortHanded() {
		s.brief = false
	}
	if s.id == 0 && s.active != 0 && !s.offered {
		s.offered = true
		if race.Enabled && race.Expose {
			s.recruitAt = unbounded // Collecting a helper would order its pieces before ours.
		}
	}
	return hi
}

// hands is how many participants, s included, should share the given work.
func (s *share) hands(units int, work time.Duration) int {
	id := int(s.id)
	if s.id != 0 && s.measured == 0 {
		return max(min(int(s.crowd)-id, units), 1)
	}
	width := s.loop.width - id
	running := int(min(work/minShare, time.Duration(s.loop.crew.Cores()-id)))
	if work == unbounded && s.id == 0 && s.loop.caller.wary && !race.Expose {
		work = 0 // A doubt is no reason to wake more workers than can run.
	}
	return max(min(max(running, int(min(work/minCrowdedShare, pool.MaxWorkers))), width, units), 1)
}

// worth is what to tell the pool when asking for a worker. A large forecast is
// first checked against a probe, unless one unit alone would delay the wake.
func (s *share) worth(work time.Duration, cost float32) time.Duration {
	switch {
	case race.Enabled && race.Expose:
		return unbounded
	case s.id != 0:
		return min(work, time.Second) * time.Duration(s.reach) // About the whole loop.
	case s.measured == 0 && work > trusted && cost > 0 && cost < float32(recruitEvery):
		s.recruitAt = 1
		return 0
	case cost == 0:
		return benefitOfDoubt
	case work >= plenty:
		return work
	}
	fresh := max(s.elapsed+work-s.reported, 0)
	s.reported += fresh
	return fresh + s.loop.caller.solitude.unreported()
}

// subtree is how many ids below end belong to the helper at a level.
func subtree(id, level, end int) int { return max(min(1<<level, end-id-1<<level), 0) }

// kept is the units that stay when size of so many hands take their part.
func (s *share) kept(units, size, hands int, cost float32) int {
	shared := int64(units)
	if s.brief {
		shared -= int64(float32(int(s.lead)*(hands-size)) / cost)
	}
	given := int(min(max(shared*int64(size)/int64(hands), 0), int64(units)))
	return max(min(roundCut(units-given), units-1), 1)
}

// vacate forgets the helper at a level, whose slot has been given back.
func (s *share) vacate(level int) {
	s.active &^= 1 << level
	s.handOffs++
	h := s.helper(level)
	if h.kernel = nil; !h.brief {
		h.settle() // It may never have started.
	}
}

// dismiss releases all helpers, waiting for those that run.
func (s *share) dismiss() {
	for s.active != 0 {
		level := bits.TrailingZeros(s.active)
		s.slots[level].Release()
		s.vacate(level)
	}
}
