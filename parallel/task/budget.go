package task

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spindle/spindle/internal/host"
)

// BudgetError says that a graph would not fit its [Budget] even if run serially.
type BudgetError struct {
	Need   int64  // The peak of the best order found, in bytes.
	Budget int64  // In bytes.
	Task   string // The task that runs at that peak.
}

func (e *BudgetError) Error() string {
	return fmt.Sprintf("task: the graph needs %d bytes when %s runs, but its budget is %d", e.Need, e.Task, e.Budget)
}

// ledger keeps a graph within its budget. Memory is booked for tasks in a serial
// order that is known to fit, as far ahead as there is room, and a booking is one
// more thing that a task waits for. Once all booked tasks have run, the graph is
// where the serial run would be, so the next booking fits: it cannot hang.
type ledger struct {
	budget    int64   // 0 for none.
	queue     []*Task // The tasks that need a booking, in order.
	producers []producer

	mu                  host.Mutex
	next                int // In queue.
	booked, inUse, peak int64
}

// producer is a task whose result takes memory, and how many edges leave it.
type producer struct {
	*Task
	edges int
}

func (t *Task) memory() (working, result int64) {
	if t.extra == nil {
		return 0, 0
	}
	return t.extra.working, t.extra.result
}

func (t *Task) footprint() int64 {
	working, result := t.memory()
	return working + result
}

// forget undoes the last plan.
func (m *ledger) forget() {
	for _, t := range m.queue {
		t.needs--
	}
	for _, p := range m.producers {
		for s := range p.next.all {
			s.details().inputs = nil
		}
	}
	m.queue, m.producers = nil, nil
}

func (m *ledger) plan(g *Graph) error {
	for t := range g.nodes {
		if _, result := t.memory(); result > 0 {
			p := producer{Task: t}
			for s := range t.next.all {
				s.details().inputs = append(s.details().inputs, t)
				p.edges++
			}
			m.producers = append(m.producers, p)
		}
	}
	if m.budget == 0 {
		return nil
	}
	order, _ := g.sorted()
	need, at := m.simulate(order)
	frugal := frugalOrder(order)
	// The frugal order leaves more room for running ahead.
	if less, lessAt := m.simulate(frugal); less <= need {
		order, need, at = frugal, less, lessAt
	}
	if need > m.budget {
		return &BudgetError{Need: need, Budget: m.budget, Task: at.label()}
	}
	m.queue = slices.DeleteFunc(order, func(t *Task) bool { return t.footprint() == 0 })
	for _, t := range m.queue {
		t.needs++
	}
	return nil
}

// simulate returns the peak of a serial run, and the task that is then running.
func (m *ledger) simulate(order []*Task) (peak int64, at *Task) {
	m.rewind()
	var used int64
	for _, t := range order {
		if used += t.footprint(); used > peak {
			peak, at = used, t
		}
		used -= t.freed()
	}
	return peak, at
}

func (m *ledger) rewind() {
	for _, p := range m.producers {
		p.extra.dependents = p.edges
	}
}

// freed notes that t has finished, and returns the bytes that this lets go of.
func (t *Task) freed() (bytes int64) {
	if t.extra == nil {
		return 0
	}
	if bytes = t.extra.working; t.next.first == nil {
		bytes += t.extra.result
	}
	for _, input := range t.extra.inputs {
		if input.extra.dependents--; input.extra.dependents == 0 {
			bytes += input.extra.result
		}
	}
	return bytes
}

// frugalOrder returns a post-order that visits first the dependencies whose peak
// most exceeds their result. For a tree, no post-order has a lower peak (Liu, 1986).
func frugalOrder(sorted []*Task) []*Task {
	before, peak := make([][]*Task, len(sorted)), make([]int64, len(sorted))
	excess := func(t *Task) int64 {
		_, result := t.memory()
		return peak[t.id] - result
	}
	var sinks []*Task
	for _, t := range sorted {
		slices.SortStableFunc(before[t.id], func(a, b *Task) int { return cmp.Compare(excess(b), excess(a)) })
		var held int64
		for _, b := range before[t.id] {
			peak[t.id] = max(peak[t.id], min(held+peak[b.id], 1<<62))
			held += peak[b.id] - excess(b)
		}
		peak[t.id] = max(peak[t.id], held+t.footprint())
		for s := range t.next.all {
			before[s.id] = append(before[s.id], t)
		}
		if t.next.first == nil {
			sinks = append(sinks, t)
		}
	}

	order, seen := make([]*Task, 0, len(sorted)), make([]bool, len(sorted))
	slices.Reverse(sinks)
	for path := sinks; len(path) > 0; {
		t := path[len(path)-1]
		if len(before[t.id]) == 0 {
			order, path = append(order, t), path[:len(path)-1]
			continue
		}
		b := before[t.id][0]
		if before[t.id] = before[t.id][1:]; !seen[b.id] {
			seen[b.id], path = true, append(path, b)
		}
	}
	return order
}

func (m *ledger) begin(l *lane) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.rewind()
	m.next, m.booked = 0, 0
	m.book(l)
}

func (m *ledger) book(l *lane) {
	for m.next < len(m.queue) && m.booked+m.queue[m.next].footprint() <= m.budget {
		t := m.queue[m.next]
		m.booked += t.footprint()
		if m.next++; t.arrive() {
			l.enqueue(t)
		}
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
	if t.footprint() == 0 && len(t.extra.inputs) == 0 {
		return
	}
	m.start(t)
	t.extra.started = false
	m.mu.Lock()
	defer m.mu.Unlock()
	bytes := t.freed()
	m.inUse -= bytes
	m.booked -= bytes
	m.book(l)
}

func (m *ledger) highWater() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.peak
}
