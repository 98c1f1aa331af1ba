package task

import (
	"github.com/spindle/spindle/internal/atomic"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
)

const (
	minRing = 8
	// maxIdleRing is the most jobs that an empty ring keeps room for. A group has two for each worker.
	maxIdleRing = 256
	// maxSteal is the most jobs taken from another worker, which waits meanwhile.
	maxSteal = 128
)

// job is a ready task. One with no options and no future is only its function until it runs.
type job struct {
	task *Task
	fn   plainBody
}

func (j job) exists() bool { return j.task != nil || j.fn != nil }

// spent reports whether the task has been run some other way, as by a waiter.
func (j job) spent() bool { return j.task != nil && j.task.visible && j.task.state.Load() != ready }

// ring is an unbounded deque of jobs.
type ring struct {
	jobs         []job // Its length is a power of two.
	head, length int
	idle         *[maxIdleRing]job // Its own room, while it has borrowed more.
}

func (r *ring) at(i int) *job { return &r.jobs[(r.head+i)&(len(r.jobs)-1)] }

func (r *ring) push(j job) {
	if r.length == len(r.jobs) {
		r.grow()
	}
	*r.at(r.length) = j
	r.length++
}

var rooms sched.Shelf[job]

// roomBeyond returns an empty slice for more jobs than so many.
func roomBeyond(length int) []job {
	if length >= maxIdleRing {
		if room := rooms.Take(length); room != nil {
			return room
		}
	}
	return make([]job, max(2*length, minRing))
}

func (r *ring) grow() {
	jobs := roomBeyond(len(r.jobs))
	copy(jobs[copy(jobs, r.jobs[r.head:]):], r.jobs[:r.head])
	if len(r.jobs) == maxIdleRing {
		r.idle = (*[maxIdleRing]job)(r.jobs)
		clear(r.jobs)
	}
	r.jobs, r.head = jobs, 0
}

func (r *ring) popNewest() job { return r.remove(r.at(r.length - 1)) }

func (r *ring) popOldest() job {
	oldest := r.at(0)
	r.head = (r.head + 1) & (len(r.jobs) - 1)
	return r.remove(oldest)
}

func (r *ring) remove(place *job) (j job) {
	j, *place = *place, job{}
	if r.length--; r.length == 0 && len(r.jobs) > maxIdleRing {
		rooms.Put(r.jobs)
		*r = ring{jobs: r.idle[:]}
	}
	return j
}

// queue is a ring that workers share. A lock is enough: its owner meets no
// contention, and others take many jobs at a time.
type queue struct {
	mu   host.Mutex
	ring ring
	// occupied is written only when it changes, so that looking costs the owner little.
	occupied atomic.Bool
}

func (q *queue) unlock() {
	if occupied := q.ring.length > 0; occupied != q.occupied.Load() {
		q.occupied.Store(occupied)
	}
	q.mu.Unlock()
}

// lockIfOccupied reports whether there is a job, and if so leaves the queue locked.
func (q *queue) lockIfOccupied() bool {
	if !q.occupied.Load() {
		return false
	}
	q.mu.Lock()
	if q.ring.length == 0 {
		q.mu.Unlock()
		return false
	}
	return true
}

// lockIfFree is for those who search. Many do so at once, and if they waited in line, whoever
// has jobs to add would have to as well.
func (q *queue) lockIfFree() bool { return q.occupied.Load() && q.mu.TryLock() }

func (q *queue) push(j job) {
	q.mu.Lock()
	q.ring.push(j)
	q.unlock()
}

// pushReversed empties batch, so that popNewest gives its oldest job first.
func (q *queue) pushReversed(batch *ring) {
	q.mu.Lock()
	for batch.length > 0 {
		q.ring.push(batch.popNewest())
	}
	q.unlock()
}

// popNewest removes the job pushed last, if there are at least so many.
func (q *queue) popNewest(atLeast int) (j job) {
	if q.lockIfOccupied() {
		if q.ring.length >= atLeast {
			j = q.ring.popNewest()
		}
		q.unlock()
	}
	return j
}

func (q *queue) popOldest() (j job) {
	if q.lockIfOccupied() {
		j = q.ring.popOldest()
		q.unlock()
	}
	return j
}

// trim drops the spent jobs at either end or, if thorough, all of them. It returns how many are left.
func (q *queue) trim(thorough bool) (left int) {
	if !q.lockIfOccupied() {
		return 0
	}
	defer q.unlock()
	r := &q.ring
	for r.length > 0 && r.at(r.length-1).spent() {
		r.popNewest()
	}
	for r.length > 0 && r.at(0).spent() {
		r.popOldest()
	}
	for n := r.length; thorough && n > 0; n-- {
		if j := r.popOldest(); !j.spent() {
			r.push(j)
		}
	}
	return r.length
}

// takeAll swaps the jobs for an empty batch, which does not hold a producer up.
func (q *queue) takeAll(batch *ring) {
	if q.lockIfFree() {
		q.ring, *batch = *batch, q.ring
		q.unlock()
	}
}

// takeHalf moves the older jobs into batch.
func (q *queue) takeHalf(batch *ring) {
	if q.lockIfFree() {
		for range min((q.ring.length+1)/2, maxSteal) {
			batch.push(q.ring.popOldest())
		}
		q.unlock()
	}
}
