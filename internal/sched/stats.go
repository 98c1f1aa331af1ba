package sched

import (
	"math/bits"
	"time"
	"unsafe"

	"github.com/spindle/spindle/internal/atomic"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
)

// meter counts and records what happens on one pool.
type meter struct {
	stripes   []stripe
	shift     uint8
	recording atomic.Pointer[Recording]
}

// Counts is one stripe of a pool's statistics, and of what it remembers of callers.
// A goroutine keeps to one stripe, and seldom shares it.
type Counts struct {
	_                       host.Align64
	Inline, Shared, Steals  atomic.Int64
	takeBacks, parks, wakes atomic.Int64

	Demand cost.Demand // Peek and poke these two.
	yields cost.Yields
}

type stripe struct {
	Counts
	_ [host.LineSize - unsafe.Sizeof(Counts{})]byte
}

func newMeter(size int) meter {
	log := min(bits.Len(uint(size))+3, 10)
	return meter{stripes: make([]stripe, 1<<log), shift: uint8(64 - log)}
}

// Counts returns the calling goroutine's stripe.
func (p *Pool) Counts() *Counts { return p.countsAt(host.Locality()) }

func (p *Pool) countsAt(locality uint64) *Counts {
	return &p.stripes[locality*host.Golden>>(p.shift&63)].Counts
}

// Stats is the sum of a pool's counts. See pool.Stats.
type Stats struct {
	Inline, Shared, Steals, TakeBacks, Parks, Wakes int64
	Busy, Spinning                                  time.Duration
}

// Stats returns the pool's counts.
func (p *Pool) Stats() (sum Stats) {
	for i := range p.stripes {
		c := &p.stripes[i]
		sum.Inline += c.Inline.Load()
		sum.Shared += c.Shared.Load()
		sum.Steals += c.Steals.Load()
		sum.TakeBacks += c.takeBacks.Load()
		sum.Parks += c.parks.Load()
		sum.Wakes += c.wakes.Load()
	}
	for _, s := range p.slots {
		sum.Busy += time.Duration(s.busy.Load())
		sum.Spinning += time.Duration(s.spinning.Load())
	}
	return sum
}
