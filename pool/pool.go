package pool

import (
	"fmt"
	"runtime"
	"time"

	"go.uber.org/atomic"

	"github.com/spindle/spindle/affinity"
	"github.com/spindle/spindle/internal/clock"
	"github.com/spindle/spindle/internal/cpu"
	"github.com/spindle/spindle/internal/meter"
)

// MaxWorkers is the largest size of a pool.
const MaxWorkers = 4096

// Pool is a set of workers. They start when work needs them and leave after a
// tenth of a second without any, so an idle or dropped pool holds no goroutine.
// All methods are safe for concurrent use.
type Pool struct {
	// slots has one entry more than a loop needs. The odd one, the seat, stands
	// for the caller's CPU, and works when there is a backlog instead of a caller.
	slots     []*slot
	placement *placement // nil unless pinned.
	meter     *meter.Meter
	elastic   bool  // The width follows GOMAXPROCS.
	parent    *Pool // Set in a stand-in made by Local.
	closed    atomic.Bool
	procs     atomic.Int32 // GOMAXPROCS, which takes a lock to read.
	_         cpu.Align64
	procsAt   atomic.Int64 // The uptime at which procs was read.

	_       cpu.Pad
	backlog backlog
}

// Option configures [New].
type Option struct {
	workers       int
	policy        affinity.Policy
	sized, pinned bool
}

// Workers sets the number of participants in a loop, the caller included. It
// may exceed the CPUs. Without it, the width follows GOMAXPROCS.
func Workers(n int) Option { return Option{workers: n, sized: true} }

// Pinned binds each worker's thread to a CPU that the policy chooses. The
// caller of a loop is not bound; the worker on its CPU sits that loop out.
//
// A body on a bound thread passes its one-CPU mask to child processes, and must
// not call an iter.Pull iterator that was made on another goroutine.
func Pinned(policy affinity.Policy) Option { return Option{policy: policy, pinned: true} }

// New returns a pool. It fails if the size is out of range, or if the pool is
// to be pinned and the OS cannot or will not do so.
func New(opts ...Option) (*Pool, error) {
	var all Option
	for _, o := range opts {
		if o.sized {
			all.workers, all.sized = o.workers, true
		}
		if o.pinned {
			all.policy, all.pinned = o.policy, true
		}
	}
	size := min(max(runtime.NumCPU(), runtime.GOMAXPROCS(0)), MaxWorkers)
	if all.sized {
		size = all.workers
	}
	if size < 1 || size > MaxWorkers {
		return nil, fmt.Errorf("pool: Workers is %d; it must be from 1 to %d", size, MaxWorkers)
	}
	if !all.pinned {
		return newPool(size, !all.sized), nil
	}
	placement, err := place(all.policy, size, !all.sized)
	if err != nil {
		return nil, fmt.Errorf("pool: cannot pin workers: %w", err)
	}
	p := newPool(len(placement.cpus), !all.sized)
	p.placement = placement
	runtime.AddCleanup(p, func(vacate func()) { vacate() }, placement.vacate)
	return p, nil
}

func newPool(size int, elastic bool) *Pool {
	p := &Pool{slots: make([]*slot, size), meter: meter.New(), elastic: elastic}
	p.procs.Store(int32(runtime.GOMAXPROCS(0)))
	p.backlog.local = make([]queue, size+1)
	for i := range p.slots {
		p.slots[i] = newSlot(p, i)
	}
	return p
}

// Size never changes, and every worker id is below it.
func (p *Pool) Size() int { return len(p.slots) }

// procsLifetime is how long a reading of GOMAXPROCS is believed.
const procsLifetime = time.Millisecond

// refreshProcs reads GOMAXPROCS again if that is due, and reports whether it did.
func (p *Pool) refreshProcs(uptime time.Duration) bool {
	if uptime-time.Duration(p.procsAt.Load()) <= procsLifetime {
		return false
	}
	p.procsAt.Store(int64(uptime))
	p.procs.Store(int32(runtime.GOMAXPROCS(0)))
	return true
}

// width is the most participants that work should have now.
func (p *Pool) width() int {
	if p.elastic {
		return p.cores()
	}
	return len(p.slots)
}

// cores is the most participants that can run at one instant.
func (p *Pool) cores() int {
	n := min(len(p.slots), int(p.procs.Load()))
	if p.placement != nil {
		n = min(n, p.placement.distinct)
	}
	return n
}

// Close looks at its workers at growing intervals, and only yields for the shortest.
const (
	minClosePoll = 50 * time.Microsecond
	maxClosePoll = 10 * time.Millisecond
)

// Close ends the workers and undoes their binding. Later loops run on their
// callers, and later tasks and launches are refused.
//
// It waits for the tasks and launches that can run, unless one of them is the
// caller. Those that wait for a promise or another pool still run, later. It does
// not wait for loops under way: their workers leave as they finish. Closing twice
// is harmless.
func (p *Pool) Close() {
	p.closed.Store(true)
	for _, s := range p.slots {
		s.nudge()
	}
	if w := Current(); w == nil || w.pool.root() != p {
		Block(func() {
			for pause := time.Microsecond; !p.quiet(); pause = min(pause+pause/4, maxClosePoll) {
				if runtime.Gosched(); pause > minClosePoll {
					time.Sleep(pause)
				}
			}
		})
	}
	if p.placement != nil {
		p.placement.vacate()
	}
}

// quiet reports whether the only workers left are inside somebody's loop.
func (p *Pool) quiet() bool {
	for _, s := range p.slots {
		if s.goroutines.Load() > 0 && s.state.Load()&phaseMask != running {
			return false
		}
	}
	return p.backlog.enlisted.Load() == 0
}

// Closed reports whether Close has been called.
func (p *Pool) Closed() bool { return p.root().closed.Load() }

func (p *Pool) root() *Pool {
	if p.parent != nil {
		return p.parent
	}
	return p
}

// Local returns the pool that a new source of jobs should submit to. That is p,
// except inside a testing/synctest bubble, where it is a stand-in of the same
// width whose goroutines belong to the bubble and never idle.
func (p *Pool) Local() *Pool {
	if _, bubbled := clock.Uptime(); !bubbled || p.parent != nil {
		return p
	}
	local := newPool(len(p.slots), p.elastic)
	local.meter, local.parent = p.meter, p
	local.closed.Store(true)
	return local
}
