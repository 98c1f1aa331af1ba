package pool

import (
	"fmt"

	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/clock"
	"github.com/spindle/spindle/internal/cpu"
)

// Job is work in a pool's backlog. Run must not panic: use [Catch].
type Job interface {
	// Run does the work. It may return a job from [Worker.Pop] for the worker to run next.
	Run(w *Worker) (next Job)
}

// Priority orders the jobs that are ready. It never interrupts one.
type Priority int8

// The priorities.
const (
	Low Priority = iota - 1
	Regular
	High
)

// backlog is the jobs that wait for a worker, and the count of those who serve them.
type backlog struct {
	// wanted is set when a job found every slot held; the next release sees to it.
	wanted atomic.Bool
	local  []queue // By Index: regular jobs that the worker made or fetched.
	_      cpu.Pad

	enlisted  atomic.Int32 // Workers on a shift, blocked or not.
	serving   atomic.Int32 // Those of them that are not blocked.
	searching atomic.Int32 // Those that have no job, and will look at every queue again.
	blocked   atomic.Int32 // Workers inside Block, on a shift or not.
	spares    atomic.Int32
	_         cpu.Pad

	shared [High - Low + 1]queue
}

func (b *backlog) queueFor(priority Priority) *queue {
	if priority < Low || priority > High {
		panic(fmt.Sprintf("pool: Priority is %d; it must be Low, Regular or High", priority))
	}
	return &b.shared[priority-Low]
}

func (b *backlog) occupied() bool {
	for _, queues := range [][]queue{b.shared[:], b.local} {
		for i := range queues {
			if queues[i].occupied.Load() {
				return true
			}
		}
	}
	return false
}

// Submit queues a job behind those of its priority, and sees that a worker comes
// for it. It never blocks or refuses, even after Close, so that accepted work can
// finish. Front ends check [Pool.Closed] before they accept more.
func (p *Pool) Submit(job Job, priority Priority) {
	p.backlog.queueFor(priority).push(job)
	p.summon()
}

// TrySubmit is Submit for a regular job that only offers help. It reports false
// if there is a job waiting for every worker already.
func (p *Pool) TrySubmit(job Job) bool {
	if !p.backlog.queueFor(Regular).pushBelow(len(p.slots), job) {
		return false
	}
	p.summon()
	return true
}

// Push is Submit for a job that this worker should run soon, while its data is
// in cache: the newest regular job runs first, and idle workers steal the oldest.
func (w *Worker) Push(job Job, priority Priority) {
	if priority != Regular {
		w.pool.Submit(job, priority)
		return
	}
	w.shift.pushed = true
	w.pool.backlog.local[w.Index()].push(job)
	w.pool.summon()
}

// summon sees that somebody will look at the queues after this moment.
func (p *Pool) summon() {
	if p.backlog.searching.Load() == 0 {
		p.enlist()
	}
}

// recheck is the duty of whoever stops being a reason for others not to summon.
func (p *Pool) recheck() {
	if p.backlog.occupied() {
		p.summon()
	}
}

// enlist starts one more worker on a shift, unless the pool is at full width.
func (p *Pool) enlist() {
	b := &p.backlog
	for int(b.serving.Load()) < p.width() {
		uptime, bubbled := clock.Uptime()
		if !bubbled {
			p.refreshProcs(uptime)
		}
		// A slot's worker outlives its work, so it must not be born in a bubble.
		transient := bubbled || p.closed.Load()
		var s *slot
		var ticket uint64
		if !transient {
			if s, ticket = p.acquireAny(); s == nil && b.spares.Load() >= b.blocked.Load() {
				// Either a release sees the flag, or the second look sees the release.
				if b.wanted.Swap(true) {
					return
				}
				if s, ticket = p.acquireAny(); s == nil {
					return
				}
			}
		}
		if p.admit() {
			p.beginShift(s, ticket)
			return
		}
		if s != nil {
			s.release(ticket)
		}
	}
}

func (p *Pool) admit() bool {
	serving := p.backlog.serving.Load()
	return int(serving) < p.width() && p.backlog.serving.CompareAndSwap(serving, serving+1)
}

// acquireAny takes a free slot, awake if possible. The seat comes last, and even
// if it is awake when it is bound to the CPU that the caller is using.
func (p *Pool) acquireAny() (*slot, uint64) {
	seat, width := p.seat(), p.width()
	for _, evenResting := range [...]bool{false, true} {
		for i := range width {
			if s := p.slots[(seat+1+i)%width]; evenResting || !s.resting.Load() && (s.index != seat || p.placement == nil) {
				if ticket, ok := s.acquire(); ok {
					return s, ticket
				}
			}
		}
	}
	return nil, 0
}

// Block calls fn, which may block for long. If the caller is a worker, another
// takes over its share of the backlog until fn returns.
func Block(fn func()) {
	w := Current()
	if w == nil || w.shift.blocked {
		fn()
		return
	}
	b := &w.pool.backlog
	var share int32
	if w.shift.on {
		share = 1
	}
	w.shift.blocked = true
	b.blocked.Inc()
	b.serving.Sub(share)
	defer func() {
		b.serving.Add(share)
		b.blocked.Dec()
		w.shift.blocked = false
	}()
	w.pool.recheck()
	fn()
}
