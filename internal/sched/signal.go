package sched

import (
	"container/heap"
	"math"

	"github.com/spindle/spindle/internal/atomic"
	"github.com/spindle/spindle/internal/host"
)

// Signal lets goroutines sleep until a condition holds. A sleeper enters itself and then
// checks; a notifier writes and then looks for sleepers. The zero value is ready.
type Signal struct {
	_      host.Align64
	lowest atomic.Int64 // 1 more than the lowest key, or 0 if nobody sleeps.
	mu     host.Mutex
	alarms alarms
}

// alarm is one sleeper's entry in a signal.
type alarm struct {
	signal  *Signal
	key     int64 // Not negative.
	sleeper *sleeper
	index   int // In the heap, or -1.
}

// alarms is a heap by key.
type alarms []*alarm

func (h alarms) Len() int           { return len(h) }
func (h alarms) Less(i, j int) bool { return h[i].key < h[j].key }

func (h alarms) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *alarms) Push(a any) {
	a.(*alarm).index = len(*h)
	*h = append(*h, a.(*alarm))
}

func (h *alarms) Pop() any {
	last := len(*h) - 1
	a := (*h)[last]
	(*h)[last], *h, a.index = nil, (*h)[:last], -1
	return a
}

// Notify wakes all sleepers, and reports whether there were any. Call it after the
// atomic write that may satisfy one.
func (s *Signal) Notify() bool { return s.lowest.Load() != 0 && s.wake(math.MaxInt64, math.MaxInt) }

// Reach is Notify for the sleepers with keys up to the given one.
func (s *Signal) Reach(key int64) bool {
	return uint64(s.lowest.Load()-1) <= uint64(key) && s.wake(key, math.MaxInt)
}

func (s *Signal) notifyOne() bool { return s.lowest.Load() != 0 && s.wake(math.MaxInt64, 1) }

func (s *Signal) wake(upTo int64, most int) (woke bool) {
	s.mu.Lock()
	defer s.unlock()
	for ; most > 0 && len(s.alarms) > 0 && s.alarms[0].key <= upTo; most-- {
		heap.Pop(&s.alarms).(*alarm).sleeper.wake()
		woke = true
	}
	return woke
}

func (s *Signal) unlock() {
	var lowest int64
	if len(s.alarms) > 0 {
		lowest = s.alarms[0].key + 1
	} else if cap(s.alarms) > MaxWorkers {
		s.alarms = nil
	}
	s.lowest.Store(lowest)
	s.mu.Unlock()
}

func (a *alarm) set() {
	a.signal.mu.Lock()
	defer a.signal.unlock()
	heap.Push(&a.signal.alarms, a)
}

func (a *alarm) cancel() {
	a.signal.mu.Lock()
	defer a.signal.unlock()
	if a.index >= 0 {
		heap.Remove(&a.signal.alarms, a.index)
	}
}
