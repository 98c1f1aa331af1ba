package task

import (
	"container/heap"
	"math"

	"github.com/spindle/spindle/internal/host"
)

// ledger counts a graph's memory, and keeps it within the budget. The plan is a serial order
// that fits. A ready task may start out of turn if every unfinished step before it would
// still fit beside it. The first unfinished task has no such step, so it can always start,
// and the graph cannot hang. Memory in use is at most what that first step would need.
type ledger struct {
	budget    int64   // 0 for none.
	steps     []*Task // Those that use or free memory, in the order of the plan.
	needs     []int64 // The memory in use at each step of a serial run.
	producers []producer

	mu          host.Mutex
	forecast    []stretch // A binary tree over the steps.
	requests    requests
	inUse, peak int64
}

// stretch sums up some steps.
type stretch struct {
	held int64 // By their tasks, now.
	// need is the most that an unfinished one needs, with what later ones of the stretch hold.
	need int64
}

// finished is the need of a step that no longer matters.
const finished = math.MinInt64 / 2

func (m *ledger) leaf(t *Task) *stretch { return &m.forecast[len(m.forecast)/2+t.extra.booking-1] }

func (m *ledger) sumUp(node int) {
	early, late := m.forecast[2*node], m.forecast[2*node+1]
	m.forecast[node] = stretch{early.held + late.held, max(early.need+late.held, late.need)}
}

// hold changes what a task holds.
func (m *ledger) hold(t *Task, bytes int64) {
	if m.budget == 0 {
		return
	}
	m.leaf(t).held += bytes
	for node := (len(m.forecast)/2 + t.extra.booking - 1) / 2; node > 0; node /= 2 {
		m.sumUp(node)
	}
}

func (m *ledger) begin() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.rewind()
	leaves := m.forecast[len(m.forecast)/2:]
	for i := range leaves {
		if leaves[i] = (stretch{need: finished}); i < len(m.needs) {
			leaves[i].need = m.needs[i]
		}
	}
	for node := len(leaves) - 1; node > 0; node-- {
		m.sumUp(node)
	}
}

// request queues ready tasks for their memory.
func (m *ledger) request(l *lane, tasks ...*Task) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, t := range tasks {
		heap.Push(&m.requests, t)
	}
	m.grant(l)
}

// grant starts the tasks that fit, the earliest in the plan first.
func (m *ledger) grant(l *lane) {
	for len(m.requests) > 0 {
		t := m.requests[0]
		if m.hold(t, t.footprint()); m.forecast[1].need > m.budget {
			m.hold(t, -t.footprint())
			return
		}
		l.enqueue(heap.Pop(&m.requests).(*Task))
	}
}

// start counts the memory of a task that is about to run, or to be skipped.
func (m *ledger) start(t *Task) {
	if t.footprint() == 0 || t.extra.started {
		return
	}
	t.extra.started = true
	m.mu.Lock()
	defer m.mu.Unlock()
	m.inUse += t.footprint()
	m.peak = max(m.peak, m.inUse)
}

func (m *ledger) finish(t *Task, l *lane) {
	if !t.touchesMemory() {
		return
	}
	m.start(t)
	t.extra.started = false
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.budget > 0 {
		m.leaf(t).need = finished
	}
	for owner, bytes := range t.frees {
		m.inUse -= bytes
		m.hold(owner, -bytes)
	}
	m.grant(l)
}

func (m *ledger) highWater() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.peak
}

// requests is a heap by the order of the plan.
type requests []*Task

func (h requests) Len() int           { return len(h) }
func (h requests) Less(i, j int) bool { return h[i].extra.booking < h[j].extra.booking }
func (h requests) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *requests) Push(t any)        { *h = append(*h, t.(*Task)) }

func (h *requests) Pop() any {
	t := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return t
}
