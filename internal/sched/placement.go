package sched

import (
	"runtime"
	"slices"
	"sync"

	"github.com/spindle/spindle/affinity"
)

// occupancy counts the workers of all pinned pools on each CPU, so that pools
// spread out. One lock covers choosing and taking.
var occupancy = struct {
	sync.Mutex
	workers map[int]int
}{workers: map[int]int{}}

// placement is where a pinned pool's workers run.
type placement struct {
	cpus     []int // By slot.
	slotOn   []int // By CPU: the first slot bound to it, or 0.
	distinct int
	vacate   func()
}

// place chooses CPUs for size workers. An elastic pool gets no more than the
// policy has, and occupies only as many as GOMAXPROCS lets it use.
func place(policy affinity.Policy, size int, elastic bool) (*placement, error) {
	allowed, err := affinity.Allowed()
	if err != nil {
		return nil, err
	}
	occupancy.Lock()
	defer occupancy.Unlock()
	order, err := policy.Order(allowed, func(id int) int { return occupancy.workers[id] })
	if err != nil {
		return nil, err
	}
	if elastic {
		size = min(size, len(order))
	}
	// Workers start later, when there is nobody to give a refusal to.
	if affinity.Run(order[0], func(refusal error) { err = refusal }); err != nil {
		return nil, err
	}

	cpus, slotOn := make([]int, size), make([]int, slices.Max(order)+1)
	for i := size - 1; i >= 0; i-- {
		cpus[i] = order[i%len(order)]
		slotOn[cpus[i]] = i
	}
	inUse := cpus
	if elastic {
		inUse = cpus[:min(size, runtime.GOMAXPROCS(0))]
	}
	for _, id := range inUse {
		occupancy.workers[id]++
	}
	vacate := sync.OnceFunc(func() {
		occupancy.Lock()
		defer occupancy.Unlock()
		for _, id := range inUse {
			occupancy.workers[id]--
		}
	})
	return &placement{cpus, slotOn, len(slices.Compact(slices.Sorted(slices.Values(cpus)))), vacate}, nil
}

// seat returns the index of the slot that would compete with the caller for its CPU.
// While an unpinned pool serves jobs there is none, as the caller may well be one.
func (p *Pool) seat() int {
	if p.placement == nil {
		return -min(int(p.backlog.serving.Load()), 1)
	}
	if id := affinity.Current(); uint(id) < uint(len(p.placement.slotOn)) {
		return p.placement.slotOn[id]
	}
	return 0
}
