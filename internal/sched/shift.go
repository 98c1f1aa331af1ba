package sched

import (
	"time"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
)

const (
	// batchTime is how long a fast producer gets to build a batch, of about 100 jobs.
	batchTime = 3 * time.Microsecond
	// lookEvery is how often a busy worker wants to look up from its jobs.
	lookEvery = 20 * time.Microsecond
	// admitEvery is how often it takes a job from outside ahead of its own.
	admitEvery = 100 * time.Microsecond
	// maxStride is the most jobs between two looks, however short they are.
	maxStride = 128
)

// shift is a worker's state while it serves the backlog.
type shift struct {
	on, searching, blocked bool
	job                    Job  // What serve is running.
	pushed                 bool // The worker has added to its own queue since admittedAt.
	stolen                 int  // Since Stolen was last called.
	stride, untilLook      int
	lookedAt, admittedAt   time.Duration
	fetchedAt              time.Duration // When it last took several jobs from outside, or 0.
	batch                  ring          // In transit between queues.
}

// beginShift sends the slot's worker to the backlog, or a spare if there is none. The
// caller has counted it as serving.
func (p *Pool) beginShift(l lease) {
	b := &p.backlog
	p.root().backlog.enlisted.Inc()
	b.searching.Inc()
	if l.slot != nil {
		if l.fill(forBacklog) {
			host.Expose()
		}
		return
	}
	// A bound goroutine keeps its thread while it blocks, so only the first few are.
	index := int(b.spares.Inc()) - 1
	host.Go(index, func() {
		p.inhabit(index, func(w *Worker) {
			defer w.endShift()
			defer b.spares.Dec()
			w.serve()
		})
	})
}

// endShift undoes beginShift. Submitters counted on this worker until now.
func (w *Worker) endShift() {
	b := &w.pool.backlog
	if w.shift.searching {
		b.searching.Dec()
	}
	if w.shift.on {
		b.serving.Dec()
	}
	w.shift.on, w.shift.searching, w.shift.job = false, false, nil
	w.pool.recheck()
	w.pool.root().backlog.enlisted.Dec()
}

// serve runs jobs until there are none, or too many workers are serving.
func (w *Worker) serve() {
	sh := &w.shift
	sh.on, sh.searching, sh.untilLook = true, true, 1
	for job := w.search(); job != nil; {
		sh.job = job
		if job = job.Run(w); job == nil && !w.surplus() {
			job = w.search()
		}
	}
}

// surplus stops counting the worker as serving if blocked ones have come back.
func (w *Worker) surplus() bool {
	b := &w.pool.backlog
	serving := b.serving.Load()
	if int(serving) > w.pool.Width() && b.serving.CompareAndSwap(serving, serving-1) {
		w.shift.on = false
	}
	return !w.shift.on
}

// search finds a job, waiting a little for one.
func (w *Worker) search() Job {
	sh, b := &w.shift, &w.pool.backlog
	var job Job
	if sh.untilLook--; sh.untilLook <= 0 {
		job = w.lookUp()
	}
	for spin := (Spinner{}); job == nil; {
		if job = w.find(); job != nil {
			break
		}
		if !sh.searching {
			sh.searching = true
			b.searching.Inc()
		}
		if !spin.Doze(cost.BriefSpin) {
			return nil
		}
	}
	if sh.searching {
		sh.searching = false
		b.searching.Dec()
		if b.occupied() {
			// Two each, so that a wide pool wakes in log P steps.
			w.pool.enlist()
			w.pool.enlist()
		}
	}
	return job
}

// lookUp yields if that is due, and sets how many jobs to run before the next
// look. Jobs that keep spawning would starve all others, so now and then it sends
// the newest to the back of the line, and returns a job from outside.
func (w *Worker) lookUp() Job {
	sh, b, now := &w.shift, &w.pool.backlog, host.Now()
	if !host.Due(sh.lookedAt, lookEvery, now) {
		sh.stride = min(2*sh.stride+1, maxStride)
	} else {
		sh.stride = int(time.Duration(sh.stride) * lookEvery / max(now-sh.lookedAt, lookEvery))
	}
	sh.untilLook, sh.lookedAt = sh.stride+1, now
	if !sh.searching {
		w.pace(now)
	}
	if !sh.pushed || !host.Due(sh.admittedAt, admitEvery, now) || b.queueFor(High).occupied.Load() {
		return nil
	}
	sh.admittedAt, sh.pushed = now, false
	outside := b.queueFor(Regular).popOldest()
	if newest := b.local[w.Index()].popNewest(2); newest != nil {
		w.pool.Submit(newest, Regular)
	}
	return outside
}

func (w *Worker) find() Job {
	sh, b := &w.shift, &w.pool.backlog
	if job := b.queueFor(High).popOldest(); job != nil {
		return job
	}
	if job := w.Pop(); job != nil {
		return job
	}
	if w.fetchSubmitted(); sh.batch.length > 0 {
		return w.keepBatch()
	}
	first := host.IntN(len(b.local))
	for i := range b.local {
		if b.local[(first+i)%len(b.local)].takeHalf(&sh.batch); sh.batch.length > 0 {
			sh.stolen += sh.batch.length
			w.pool.Counts().Steals.Inc()
			return w.keepBatch()
		}
	}
	return b.queueFor(Low).popOldest()
}

// fetchSubmitted takes what has come from outside. If a producer is keeping just
// ahead, it is left alone for a while, since each visit costs it two cache misses.
func (w *Worker) fetchSubmitted() {
	sh := &w.shift
	for spin := (Spinner{}); sh.fetchedAt != 0 && !host.Due(sh.fetchedAt, batchTime, host.Now()); {
		if !spin.Wait(batchTime) {
			break
		}
	}
	w.pool.backlog.queueFor(Regular).takeAll(&sh.batch)
	if sh.fetchedAt = 0; sh.batch.length > 1 {
		sh.fetchedAt = host.Now()
	}
}

// keepBatch returns the oldest job of the batch, and queues the rest to run in order.
func (w *Worker) keepBatch() Job {
	job := w.shift.batch.popOldest()
	if w.shift.batch.length > 0 {
		w.pool.backlog.local[w.Index()].pushReversed(&w.shift.batch)
		w.pool.summon() // They were in no queue for a moment.
	}
	return job
}

// Continue reports whether the running job may go straight on to another regular
// one, which saves a trip through the backlog. If not, it should return.
func (w *Worker) Continue() bool {
	if w.shift.untilLook <= 1 || w.pool.backlog.shared[High-Low].occupied.Load() {
		return false
	}
	w.shift.untilLook--
	return true
}

// Yield is for a job that has more to do. If others are waiting it submits the job
// behind them and returns nil. Otherwise it returns the job, for Run to return.
func (w *Worker) Yield(job Job, priority Priority) (next Job) {
	b := &w.pool.backlog
	if b.occupied() || int(b.serving.Load()) > w.pool.Width() {
		w.pool.Submit(job, priority)
		return nil
	}
	w.pace(host.Now())
	return job
}

// Pop removes and returns the newest job in the worker's own queue, or nil.
func (w *Worker) Pop() Job { return w.pool.backlog.local[w.Index()].popNewest(1) }

// Discard drops the jobs that spent accepts, because they were run some other way,
// from the worker's queue and the shared ones. It returns how many are left there.
func (w *Worker) Discard(spent func(Job) bool) (left int) {
	b := &w.pool.backlog
	for i := range b.shared {
		left += b.shared[i].discard(spent)
	}
	return left + b.local[w.Index()].discard(spent)
}

// Job returns the job whose Run the worker is in, or nil.
func (w *Worker) Job() Job { return w.shift.job }

// Stolen returns how many jobs the worker has taken from others since the last call.
func (w *Worker) Stolen() (n int) {
	n, w.shift.stolen = w.shift.stolen, 0
	return n
}
