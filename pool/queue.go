package pool

import (
	"sync"

	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/cpu"
)

const (
	minRing = 64
	// maxIdleRing is the largest ring that an empty queue keeps, in jobs.
	maxIdleRing = 1 << 17
)

// queue is an unbounded deque of jobs. A lock is enough: its owner meets no
// contention, and others take many jobs at a time.
type queue struct {
	mu     sync.Mutex
	ring   []Job // Its length is a power of two.
	head   int
	length int
	// occupied is written only when it changes, so that looking costs the owner little.
	occupied atomic.Bool
	_        cpu.Pad
}

func (q *queue) at(i int) *Job { return &q.ring[(q.head+i)&(len(q.ring)-1)] }

func (q *queue) push(jobs ...Job) {
	q.mu.Lock()
	if q.length+len(jobs) > len(q.ring) {
		q.grow(q.length + len(jobs))
	}
	if q.length == 0 {
		q.occupied.Store(true)
	}
	for _, job := range jobs {
		*q.at(q.length) = job
		q.length++
	}
	q.mu.Unlock()
}

func (q *queue) grow(need int) {
	size := max(len(q.ring), minRing)
	for size < need {
		size *= 2
	}
	ring := make([]Job, size)
	for i := range q.length {
		ring[i] = *q.at(i)
	}
	q.ring, q.head = ring, 0
}

// popNewest removes the job pushed last, if there is one and want, unless nil, accepts it.
func (q *queue) popNewest(want func(Job) bool) (job Job) {
	if !q.occupied.Load() {
		return nil
	}
	q.mu.Lock()
	if q.length > 0 {
		if newest := q.at(q.length - 1); want == nil || want(*newest) {
			job, *newest = *newest, nil
			q.shrink(1)
		}
	}
	q.mu.Unlock()
	return job
}

// takeOldest moves the older half of the jobs, as far as they fit, into batch.
func (q *queue) takeOldest(batch []Job) []Job {
	if !q.occupied.Load() {
		return nil
	}
	q.mu.Lock()
	batch = batch[:min(len(batch), (q.length+1)/2)]
	for i := range batch {
		batch[i], *q.at(i) = *q.at(i), nil
	}
	q.head = (q.head + len(batch)) & (len(q.ring) - 1)
	q.shrink(len(batch))
	q.mu.Unlock()
	return batch
}

func (q *queue) shrink(n int) {
	if q.length -= n; q.length == 0 {
		q.occupied.Store(false)
		if len(q.ring) > maxIdleRing {
			q.ring = nil
		}
	}
}
