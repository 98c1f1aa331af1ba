package sched

import (
	"fmt"

	"github.com/spindle/spindle/internal/atomic"

	"github.com/spindle/spindle/internal/host"
)

// Job is work in a pool's backlog. Run must not panic: use Catch.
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
	local []queue // By Index: regular jobs that the worker made or fetched.
	_     host.Pad

	enlisted  atomic.Int32 // Workers on a shift, blocked or not.
	serving   atomic.Int32 // Those of them that are not blocked.
	searching atomic.Int32 // Those that have no job, and will look at every queue again.
	blocked   atomic.Int32 // Workers inside Block, on a shift or not.
	spares    atomic.Int32
	_         host.Pad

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
	for int(b.serving.Load()) < p.Width() {
		p.Refresh(host.Now())
		// A slot's worker outlives its work, so it must not be born in a bubble.
		var l lease
		if p.Lends() {
			if l = p.acquireForShift(); l.slot == nil && b.spares.Load() >= b.blocked.Load() {
				return
			}
		}
		if p.admit() {
			p.beginShift(l)
			return
		}
		if l.slot != nil {
			l.release()
		}
	}
}

func (p *Pool) admit() bool {
	serving := p.backlog.serving.Load()
	return int(serving) < p.Width() && p.backlog.serving.CompareAndSwap(serving, serving+1)
}

// acquireForShift takes a free slot, if any. One that is bound to the CPU that the
// caller is using comes last, even if it is awake.
func (p *Pool) acquireForShift() lease {
	want := search{reach: int16(p.Width()), seat: -1, wake: true}
	if p.placement != nil {
		if l, ok := p.acquireAny(1, search{want.reach, int16(p.seat()), true}); ok {
			return l
		}
	}
	l, _ := p.acquireOrWant(1, want)
	return l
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
