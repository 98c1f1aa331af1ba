package task

import (
	"time"

	"github.com/spindle/spindle/internal/atomic"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
	"github.com/spindle/spindle/pool"
)

// batchTime is how long a fast producer gets to build a batch, of about 100 jobs.
const batchTime = 3 * time.Microsecond

// board has a group's ready tasks.
type board struct {
	source sched.Source
	_      host.Pad
	desks  []atomic.Pointer[desk] // By a visit's Index.
	// stocked has every desk whose queue is occupied, and some others: only a search removes those.
	stocked   sched.Bitmap
	_         host.Align64
	fetchedAt atomic.Int64 // When a guest last took several jobs from outside, or 0.
	_         host.Pad
	shared    [pool.High - pool.Low + 1]queue // By priority. Regular tasks from outside come here.
	_         host.Pad
}

// desk is what a group keeps for one place of its pool.
type desk struct {
	queue  queue // Regular tasks that were made or fetched there. The newest runs first.
	_      host.Pad
	index  int
	tally  tally
	spares bool // All who stand in for others use it at once, so it keeps nothing below for them.
	kit
	_ host.Pad
}

// kit is the memory that a lane borrows from its desk.
type kit struct {
	vessel     *Task // Reused for jobs that are only a function, until one fails or respawns.
	batch      ring  // In transit between queues.
	untilSweep int   // Counts down the spent jobs that waiters may leave behind.
}

func (b *board) init(p *sched.Pool, server sched.Server) {
	b.source.Init(p, server, nil)
	b.desks, b.stocked = make([]atomic.Pointer[desk], p.Size()+1), sched.NewBitmap(p.Size()+1)
}

func (b *board) deskAt(index int) *desk {
	if b.desks[index].Load() == nil {
		b.desks[index].CompareAndSwap(nil, &desk{index: index, spares: index == len(b.desks)-1})
	}
	return b.desks[index].Load()
}

func (b *board) sharedAt(priority pool.Priority) *queue { return &b.shared[priority-pool.Low] }

// post queues a job, at d if that is not nil and the priority is regular.
func (b *board) post(d *desk, j job, priority pool.Priority) {
	if d != nil && priority == pool.Regular {
		d.queue.push(j)
		b.stocked.Set(d.index, true)
	} else {
		b.sharedAt(priority).push(j)
	}
	b.source.Advertise(priority)
}

func (b *board) has(priority pool.Priority) bool {
	return b.sharedAt(priority).occupied.Load() || priority == pool.Regular && b.stocked.Any() && b.stocked.Find(b.stocked, 0, b.confirm)
}

// confirm reports whether a stocked desk has jobs, and otherwise clears its bit. Its owner reads
// the bit after each push. Of many who find the desk empty, only the one with its lock writes.
func (b *board) confirm(index int) bool {
	q := &b.desks[index].Load().queue
	if q.occupied.Load() {
		return true
	}
	if !q.mu.TryLock() {
		return false
	}
	defer q.mu.Unlock()
	b.stocked.Set(index, q.ring.length > 0)
	return q.ring.length > 0
}

// find returns a job of that priority, if there is one.
func (l *lane) find(priority pool.Priority) job {
	b := &l.group.board
	if priority != pool.Regular {
		if !b.sharedAt(priority).occupied.Load() {
			return job{}
		}
		return b.sharedAt(priority).popOldest()
	}
	if j := l.desk.queue.popNewest(1); j.exists() {
		return j
	}
	if l.fetch(); l.batch.length == 0 && !l.steal() {
		return job{}
	}
	j := l.batch.popOldest()
	if l.batch.length > 0 {
		l.desk.queue.pushReversed(&l.batch)
		b.stocked.Set(l.desk.index, true)
		b.source.Advertise(pool.Regular) // They were in no queue for a moment.
	}
	return j
}

// fetch takes what has come from outside. If a producer is keeping just ahead, all guests
// leave it alone for a while, since each look costs it a cache miss.
func (l *lane) fetch() {
	b, guest := &l.group.board, l.visit.Context() == nil // A waiter is most often the producer itself.
	at := time.Duration(b.fetchedAt.Load())
	if guest && at != 0 && !host.Due(at, batchTime, host.Now()) && !host.InBubble() { // There the clock may stand still.
		return
	}
	if b.sharedAt(pool.Regular).takeAll(&l.batch); guest && l.batch.length > 1 {
		b.fetchedAt.Store(int64(host.Now()))
	}
}

func (l *lane) steal() bool {
	b := &l.group.board
	return b.stocked.Any() && b.stocked.Find(b.stocked, l.desk.index, func(index int) bool {
		if !b.confirm(index) {
			return false
		}
		if b.desks[index].Load().queue.takeHalf(&l.batch); l.batch.length == 0 {
			return false
		}
		l.desk.tally.stolen.Add(int64(l.batch.length))
		l.group.pool.Counts().Steals.Inc()
		return true
	})
}

// tidy drops the jobs of tasks that waiters have run, which would otherwise pile up and
// send for workers. It looks through whole queues only when that can be paid for.
func (l *lane) tidy() {
	l.untilSweep--
	thorough := l.untilSweep < 0 && !l.desk.spares
	left := l.desk.queue.trim(thorough)
	for i := range l.group.board.shared {
		left += l.group.board.shared[i].trim(thorough)
	}
	if thorough {
		l.untilSweep = max(left, minRing)
	}
}
