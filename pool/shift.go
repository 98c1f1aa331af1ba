package pool

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/spindle/spindle/internal/clock"
	"github.com/spindle/spindle/internal/cpu"
)

const (
	// maxBatch is the most jobs taken from another queue under one lock.
	maxBatch = 128
	// searchRounds bounds a search. The pauses between rounds double, to about
	// 3 µs in all, which lets a fast producer build a batch in its own cache.
	searchRounds = 4
	firstPauses  = 8
	// lookEvery is how often a busy worker wants to look up from its jobs.
	lookEvery = 20 * time.Microsecond
	// maxStride is the most jobs between two looks, however short they are.
	maxStride = 64
)

// shift is a worker's state while it serves the backlog.
type shift struct {
	on, searching, blocked bool
	job                    Job // What serve is running.
	stolen                 int // Since Stolen was last called.
	stride, untilLook      int
	lookedAt               time.Duration
	batch                  []Job
}

// beginShift sends the slot's worker to the backlog, or a spare if s is nil. The
// caller has counted it as serving.
func (p *Pool) beginShift(s *slot, ticket uint64) {
	b := &p.backlog
	b.enlisted.Inc()
	b.searching.Inc()
	if s != nil {
		s.fill(ticket, nil, 0, donated)
		return
	}
	p.launch(int(b.spares.Inc())%len(p.slots), func(w *Worker) {
		defer w.endShift()
		defer b.spares.Dec()
		var failure *Panic
		w.serve(&failure)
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
	b.enlisted.Dec()
}

// serve runs jobs until there are none, or too many workers are serving.
// *failure is left set if a job calls runtime.Goexit.
func (w *Worker) serve(failure **Panic) {
	sh := &w.shift
	sh.on, sh.searching, sh.untilLook = true, true, 1
	if sh.batch == nil {
		sh.batch = make([]Job, maxBatch)
	}
	*failure = exited
	for job := w.search(); job != nil; {
		sh.job = job
		if job = job.Run(w); job == nil && !w.surplus() {
			job = w.search()
		}
	}
	*failure = nil
}

var exited = &Panic{Value: ErrGoexit}

// surplus stops counting the worker as serving if blocked ones have come back.
func (w *Worker) surplus() bool {
	b := &w.pool.backlog
	serving := b.serving.Load()
	if int(serving) > w.pool.width() && b.serving.CompareAndSwap(serving, serving-1) {
		w.shift.on = false
	}
	return !w.shift.on
}

// search finds a job, waiting a little for one.
func (w *Worker) search() Job {
	sh, b := &w.shift, &w.pool.backlog
	var job Job
	if sh.untilLook--; sh.untilLook <= 0 {
		w.lookUp()
		if !b.queueFor(High).occupied.Load() {
			// Jobs that keep spawning more must not starve those from outside.
			job = w.fetchOne(b.queueFor(Regular))
		}
	}
	for round := 0; job == nil; round++ {
		if job = w.find(); job != nil {
			break
		}
		if !sh.searching {
			sh.searching = true
			b.searching.Inc()
		}
		if round == searchRounds || !canSpin {
			return nil
		}
		for range firstPauses << round {
			cpu.Pause()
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

// lookUp yields if that is due, and sets how many jobs to run before the next look.
func (w *Worker) lookUp() {
	sh, now := &w.shift, clock.Now()
	if now-sh.lookedAt < lookEvery {
		sh.stride = min(2*sh.stride+1, maxStride)
	} else {
		sh.stride = int(time.Duration(sh.stride) * lookEvery / (now - sh.lookedAt))
	}
	sh.untilLook, sh.lookedAt = sh.stride+1, now
	if !sh.searching {
		w.pace(now)
	}
}

func (w *Worker) find() Job {
	b := &w.pool.backlog
	if job := w.fetchOne(b.queueFor(High)); job != nil {
		return job
	}
	if job := w.Pop(nil); job != nil {
		return job
	}
	if job, _ := w.fetch(b.queueFor(Regular)); job != nil {
		return job
	}
	first := rand.IntN(len(b.local))
	for i := range b.local {
		if job, n := w.fetch(&b.local[(first+i)%len(b.local)]); job != nil {
			w.shift.stolen += n
			w.pool.meter.Steals.Inc()
			return job
		}
	}
	return w.fetchOne(b.queueFor(Low))
}

func (w *Worker) fetchOne(q *queue) (job Job) {
	if batch := q.takeOldest(w.shift.batch[:1]); len(batch) > 0 {
		job, batch[0] = batch[0], nil
	}
	return job
}

// fetch takes a batch from q. It returns the oldest job and keeps the rest, in order.
func (w *Worker) fetch(q *queue) (job Job, taken int) {
	batch := q.takeOldest(w.shift.batch)
	if len(batch) == 0 {
		return nil, 0
	}
	job = batch[0]
	if rest := batch[1:]; len(rest) > 0 {
		slices.Reverse(rest)
		w.pool.backlog.local[w.Index()].push(rest...)
		w.pool.summon() // They were in no queue for a moment.
	}
	clear(batch)
	return job, len(batch)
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
	if b.occupied() || int(b.serving.Load()) > w.pool.width() {
		w.pool.Submit(job, priority)
		return nil
	}
	w.pace(clock.Now())
	return job
}

// Pop removes and returns the newest job in the worker's own queue, if there is
// one and want, unless nil, accepts it.
func (w *Worker) Pop(want func(Job) bool) Job {
	return w.pool.backlog.local[w.Index()].popNewest(want)
}

// Job returns the job whose Run the worker is in, or nil.
func (w *Worker) Job() Job { return w.shift.job }

// Stolen returns how many jobs the worker has taken from others since the last call.
func (w *Worker) Stolen() (n int) {
	n, w.shift.stolen = w.shift.stolen, 0
	return n
}
