package parallel

import (
	"math/bits"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/spindle/spindle/internal/clock"
	"github.com/spindle/spindle/internal/cpu"
	"github.com/spindle/spindle/internal/race"
)

const (
	// patience is the pauses, about 0.7 µs, for which a helper that is probably
	// nearly done is left alone. It doubles with each look that finds nothing.
	patience = 32
	// looks is how many times that happens, about 5 µs in all, before blocking.
	looks = 3
	// maxRetries is how often, over about 50 µs, to yield for another participant,
	// before taking it to be off its CPU and sleeping.
	maxRetries = 200
	retrySleep = 100 * time.Microsecond
)

// join returns once all of the share's helpers have finished, taking over what it can.
func (s *share) join() {
	if race.Enabled && race.Expose {
		s.letHelperBegin()
	}
	for look, retries := 0, 0; ; {
		lo, hi := s.takeBack()
		if lo == hi && (look == looks || !s.brief && s.elapsed > minPiece) {
			lo, hi = s.steal(look == looks)
		}
		switch {
		case lo < hi:
			if !s.brief && hi-lo > 1 && (s.expected == 0 || timeOf(hi-lo, s.expected) >= plenty) {
				s.restart()
			}
			s.drain(lo, hi)
			look = 0
		case s.active == 0:
			return
		case look == looks && s.anyUnsettled():
			s.collect()
			backOff(retries)
			retries++
		case look == looks:
			s.await(bits.TrailingZeros(s.active))
			look = 0
		default:
			if s.linger(patience << look); s.active == 0 {
				return
			}
			look++
		}
	}
}

func backOff(tries int) {
	if tries < maxRetries {
		runtime.Gosched()
	} else {
		time.Sleep(retrySleep)
	}
}

// takeBack returns the range of a helper that has not started, if there is one.
func (s *share) takeBack() (lo, hi int) {
	for a := s.active; a != 0; a &= a - 1 {
		if level := bits.TrailingZeros(a); s.slots[level].TakeBack() {
			s.slots[level].Release()
			s.vacate(level)
			s.outcome = tookBack
			h := s.helper(level)
			return int(h.lo), int(h.hi)
		}
	}
	return 0, 0
}

// linger spins until all helpers have finished, or for so many pauses.
func (s *share) linger(pauses int) {
	for ; pauses > 0 && s.active != 0; pauses-- {
		if level := bits.TrailingZeros(s.active); s.slots[level].Done() {
			s.await(level)
		} else {
			s.outcome = max(s.outcome, waited)
			cpu.Pause()
		}
	}
}

// collect joins the helpers that have finished.
func (s *share) collect() {
	for a := s.active; a != 0; a &= a - 1 {
		if level := bits.TrailingZeros(a); s.slots[level].Done() {
			s.await(level)
		}
	}
}

// await joins a helper that has started, and goes on with its panic if it had one.
func (s *share) await(level int) {
	var delay time.Duration
	if slot := &s.slots[level]; slot.Done() {
		slot.Wait()
	} else {
		began := clock.Now()
		slot.Wait()
		delay = clock.Now() - began
	}
	if h := s.helper(level); h.brief {
		// It made no report. Take it to have been as fast as s, but for the delay.
		s.busy += timeOf(int(h.hi-h.lo), s.measured) + delay
		s.regret = max(s.regret, delay)
	} else {
		s.busy += h.busy
		s.regret = max(s.regret, h.regret)
	}
	s.vacate(level)
}

// steal takes half of what another participant has left. It looks at about
// 2 log P of them, or at everybody if the alternative is to block.
func (s *share) steal(everybody bool) (lo, hi int) {
	l, n := s.loop, s.reach
	if l.stopped.Load() {
		return 0, 0
	}
	if s.elapsed > recruitEvery || everybody {
		n = l.width // More may have been recruited since.
	}
	tries := n
	if !everybody {
		tries = min(n, 2*bits.Len(uint(n)))
	}
	first := int(s.id) + 1
	if tries < n {
		first = rand.IntN(n)
	}
	for i := range tries {
		if victim := l.shares[(first+i)%n].Load(); victim != nil && victim != s {
			if lo, hi = victim.rob(); lo < hi {
				l.meter.Steals.Inc()
				return lo, hi
			}
		}
	}
	return 0, 0
}

// anyUnsettled reports whether there is, or is about to be, something to steal.
func (s *share) anyUnsettled() bool {
	for i := range s.loop.width {
		if other := s.loop.shares[i].Load(); other != nil && !s.loop.stopped.Load() {
			word := other.rest.Load()
			if lo, hi := unpack(word); lo < hi || word == unsettled {
				return true
			}
		}
	}
	return false
}

// beginLimit bounds how long a caller under the race detector waits for a helper.
const beginLimit = time.Second

// letHelperBegin sees that a second goroutine runs part of the loop, so that the
// race detector has something to compare.
func (s *share) letHelperBegin() {
	if s.id != 0 || s.active == 0 {
		return
	}
	h := s.helper(bits.Len(s.active) - 1)
	for began, tries := time.Now(), 0; !h.begun.Load() && time.Since(began) < beginLimit; tries++ {
		backOff(tries) // A long spin would push the caller's pieces out of the detector's memory.
	}
	s.recruitAt = s.elapsed
}
