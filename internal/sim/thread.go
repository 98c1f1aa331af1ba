package sim

import (
	"container/heap"
	"iter"
	"slices"
	"time"
)

// thread is a goroutine of the simulation. It keeps its core until it blocks or yields.
type thread struct {
	id, core int
	now      time.Duration
	drained  time.Duration // When its plain stores will have reached their lines.
	index    int           // In the timeline, or -1.
	blocked  bool          // It has no core, and is in the timeline only for its time-out.
	rank     int           // Under Ranked; 0 is the highest.
	next     func() (struct{}, bool)
	stop     func()
	suspend  func(struct{}) bool
	polling
}

// timeline is a heap of threads by their clocks.
type timeline []*thread

func (q timeline) Len() int { return len(q) }
func (q timeline) Less(i, j int) bool {
	return q[i].now < q[j].now || q[i].now == q[j].now && q[i].id < q[j].id
}

func (q timeline) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].index, q[j].index = i, j
}

func (q *timeline) Push(t any) {
	t.(*thread).index = len(*q)
	*q = append(*q, t.(*thread))
}

func (q *timeline) Pop() any {
	t := (*q)[len(*q)-1]
	*q, t.index = (*q)[:len(*q)-1], -1
	return t
}

func (q *timeline) pop() *thread { return heap.Pop(q).(*thread) }

const ranks = 4

func (w *world) newThread(fn func()) *thread {
	t := &thread{id: w.threads, index: -1, blocked: true, rank: w.rng.IntN(ranks)}
	t.next, t.stop = iter.Pull(func(suspend func(struct{}) bool) {
		t.suspend = suspend
		fn()
		w.vacate()
		w.live--
	})
	w.threads++
	w.live++
	return t
}

func (w *world) resume(t *thread) {
	if t.blocked { // Its time-out has come.
		w.makeRunnable(t, t.now)
		return
	}
	w.running = t
	t.next()
}

// step advances the running thread's clock by the cost of something that it computes.
func (w *world) step(cost time.Duration) {
	t := w.running
	if w.steps++; w.Slowness != nil {
		cost = time.Duration(float64(cost) * w.Slowness(t.core))
	}
	for _, gone := range w.Gone {
		if gone.Core == t.core && t.now < gone.Until && t.now+cost >= gone.From {
			cost += gone.Until - max(t.now, gone.From)
		}
	}
	if t.now += cost; w.Schedule != Timed {
		t.now += w.disturbance(t)
		w.sync()
	}
}

// disturbance is a delay that may outlast a spin, or even a worker's whole sleep.
func (w *world) disturbance(t *thread) time.Duration {
	switch rare := w.rng.IntN(1 << 12); {
	case rare == 0:
		return time.Duration(w.rng.Int64N(int64(time.Second / 2)))
	case w.Schedule == Random:
		return time.Duration(w.rng.Int64N(64 << (w.rng.IntN(8) / 7 * w.rng.IntN(13))))
	case rare < 1<<4:
		t.rank = (t.rank + ranks - 1) % ranks
	}
	return 1 << (4 * t.rank)
}

// sync lets every thread whose clock is behind the running one's catch up.
func (w *world) sync() {
	if t := w.running; len(w.ready) > 0 && w.ready[0].now < t.now || w.steps%(1<<16) == 0 {
		heap.Push(&w.ready, t)
		t.suspend(struct{}{})
	}
}

func (w *world) seat(t *thread, core int, at time.Duration) {
	w.occupants[core], t.core, t.now, t.blocked = t, core, at, false
	heap.Push(&w.ready, t)
}

// makeRunnable gives a thread its last core or another idle one, and reports true, or else queues it.
func (w *world) makeRunnable(t *thread, now time.Duration) (woke bool) {
	if t.index >= 0 {
		heap.Remove(&w.ready, t.index)
	}
	core := t.core
	if w.occupants[core] != nil {
		core = slices.Index(w.occupants, nil)
	}
	if core < 0 {
		t.now, t.blocked, w.runQueue = now, false, append(w.runQueue, t)
		return false
	}
	w.seat(t, core, now+w.Arrival)
	return true
}

// wake is makeRunnable, at the running thread's expense.
func (w *world) wake(t *thread) {
	if w.makeRunnable(t, w.running.now) {
		w.access(&w.runtime, true)
		w.step(wakeTime)
	}
	w.step(switchTime)
}

// vacate hands the running thread's core to the next that waits for one.
func (w *world) vacate() {
	t := w.running
	if w.occupants[t.core] = nil; len(w.runQueue) > 0 {
		next := w.runQueue[0]
		w.runQueue = w.runQueue[1:]
		w.seat(next, t.core, max(t.now, next.now)+switchTime)
	}
}

// block gives up the core until a wake or, unless that is 0, the time-out.
func (w *world) block(timeout time.Duration) {
	t := w.running
	w.vacate()
	if t.blocked = true; timeout > 0 {
		t.now += timeout
		heap.Push(&w.ready, t)
	}
	t.suspend(struct{}{})
}

// Go starts a goroutine, on the given core if that is idle.
func Go(core int, fn func()) {
	w.sync()
	t := w.newThread(fn)
	t.core = core % w.Cores
	w.wake(t)
}

// AfterFunc is time.AfterFunc, and returns the timer's Stop.
func AfterFunc(d time.Duration, fn func()) (stop func() bool) {
	fired := false
	t := w.newThread(func() {
		fired = true
		fn()
	})
	t.now = w.running.now + d
	heap.Push(&w.ready, t)
	return func() bool {
		if fired || !t.blocked {
			return false
		}
		heap.Remove(&w.ready, t.index)
		t.stop()
		w.live--
		return true
	}
}

// Yield is runtime.Gosched, which takes the scheduler's lock twice.
func Yield() {
	t := w.running
	w.access(&w.runtime, true)
	w.step(switchTime)
	w.access(&w.runtime, true)
	if w.sync(); len(w.runQueue) > 0 {
		w.runQueue = append(w.runQueue, t)
		w.vacate()
		t.suspend(struct{}{})
	}
}

// Sleep is time.Sleep.
func Sleep(d time.Duration) {
	w.sync()
	w.block(max(d, 1))
}

// Thread numbers the goroutines of a simulation in the order in which they were started.
func Thread() int { return w.running.id }
