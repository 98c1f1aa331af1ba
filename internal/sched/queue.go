package sched

import (
	"github.com/spindle/spindle/internal/atomic"

	"github.com/spindle/spindle/internal/host"
)

const (
	minRing = 64
	// maxIdleRing is the most jobs that an empty ring keeps room for.
	maxIdleRing = 1 << 16
	// maxSteal is the most jobs taken from another worker, which waits meanwhile.
	maxSteal = 128
)

// ring is an unbounded deque of jobs.
type ring struct {
	jobs         []Job // Its length is a power of two.
	head, length int
}

func (r *ring) at(i int) *Job { return &r.jobs[(r.head+i)&(len(r.jobs)-1)] }

func (r *ring) push(job Job) {
	if r.length == len(r.jobs) {
		r.grow()
	}
	*r.at(r.length) = job
	r.length++
}

func (r *ring) grow() {
	jobs := make([]Job, max(2*len(r.jobs), minRing))
	copy(jobs[copy(jobs, r.jobs[r.head:]):], r.jobs[:r.head])
	r.jobs, r.head = jobs, 0
}

func (r *ring) popNewest() Job { return r.remove(r.at(r.length - 1)) }

func (r *ring) popOldest() Job {
	oldest := r.at(0)
	r.head = (r.head + 1) & (len(r.jobs) - 1)
	return r.remove(oldest)
}

func (r *ring) remove(place *Job) (job Job) {
	job, *place = *place, nil
	if r.length--; r.length == 0 && len(r.jobs) > maxIdleRing {
		*r = ring{}
	}
	return job
}

// queue is a ring that workers share. A lock is enough: its owner meets no
// contention, and others take many jobs at a time.
type queue struct {
	mu   host.Mutex
	ring ring
	// occupied is written only when it changes, so that looking costs the owner little.
	occupied atomic.Bool
	_        host.Pad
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

func (q *queue) push(job Job) {
	q.mu.Lock()
	q.ring.push(job)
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

// pushBelow is push, unless the queue has so many jobs already.
func (q *queue) pushBelow(limit int, job Job) bool {
	q.mu.Lock()
	defer q.unlock()
	room := q.ring.length < limit
	if room {
		q.ring.push(job)
	}
	return room
}

// popNewest removes the job pushed last, if there are at least so many.
func (q *queue) popNewest(atLeast int) (job Job) {
	if q.lockIfOccupied() {
		if q.ring.length >= atLeast {
			job = q.ring.popNewest()
		}
		q.unlock()
	}
	return job
}

func (q *queue) discard(spent func(Job) bool) (left int) {
	if q.lockIfOccupied() {
		for range q.ring.length {
			if job := q.ring.popOldest(); !spent(job) {
				q.ring.push(job)
				left++
			}
		}
		q.unlock()
	}
	return left
}

func (q *queue) popOldest() (job Job) {
	if q.lockIfOccupied() {
		job = q.ring.popOldest()
		q.unlock()
	}
	return job
}

// takeAll swaps the jobs for an empty batch, which does not hold a producer up.
func (q *queue) takeAll(batch *ring) {
	if q.lockIfOccupied() {
		q.ring, *batch = *batch, q.ring
		q.unlock()
	}
}

// takeHalf moves the older jobs into batch.
func (q *queue) takeHalf(batch *ring) {
	if q.lockIfOccupied() {
		for range min((q.ring.length+1)/2, maxSteal) {
			batch.push(q.ring.popOldest())
		}
		q.unlock()
	}
}
