package meter

import (
	"runtime"
	"sync"

	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/cpu"
	"github.com/spindle/spindle/internal/relaxed"
)

// tally is a part of a meter's count of loops, with one writer at a time.
type tally struct {
	inline, shared relaxed.Counter
	meter          *Meter
	_              cpu.Pad
}

type tallies struct {
	mu        sync.Mutex
	all, free []*tally
}

// Clicker counts loops for one goroutine at a time. It needs no atomic operation,
// which would be 10 ns of every call.
type Clicker struct{ held *holding }

// holding is read by the cleanup, which the race detector does not see as later.
type holding struct{ tally atomic.Pointer[tally] }

// NewClicker returns a clicker that gives its tally back once it is collected.
func NewClicker() *Clicker {
	c := &Clicker{new(holding)}
	runtime.AddCleanup(c, (*holding).giveBack, c.held)
	return c
}

func (h *holding) giveBack() {
	if t := h.tally.Load(); t != nil {
		loops := &t.meter.loops
		loops.mu.Lock()
		defer loops.mu.Unlock()
		loops.free = append(loops.free, t)
	}
}

// Click counts one loop on m.
func (c *Clicker) Click(m *Meter, shared bool) {
	t := c.held.tally.Load()
	if t == nil || t.meter != m {
		c.held.giveBack()
		t = m.lend()
		c.held.tally.Store(t)
	}
	if shared {
		t.shared.Bump(false)
	} else {
		t.inline.Bump(false)
	}
	runtime.KeepAlive(c)
}

func (m *Meter) lend() (t *tally) {
	m.loops.mu.Lock()
	defer m.loops.mu.Unlock()
	if last := len(m.loops.free) - 1; last >= 0 {
		t, m.loops.free = m.loops.free[last], m.loops.free[:last]
		return t
	}
	t = &tally{meter: m}
	m.loops.all = append(m.loops.all, t)
	return t
}

// Loops returns the counts of loops run inline and shared.
func (m *Meter) Loops() (inline, shared int64) {
	m.loops.mu.Lock()
	defer m.loops.mu.Unlock()
	for _, t := range m.loops.all {
		inline += t.inline.Load()
		shared += t.shared.Load()
	}
	return inline, shared
}
