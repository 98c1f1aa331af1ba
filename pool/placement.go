package pool

import (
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

// place chooses CPUs for size workers, or for fewer if shrink is set and the
// policy has fewer.
func place(policy affinity.Policy, size int, shrink bool) (*placement, error) {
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
	if shrink {
		size = min(size, len(order))
	}
	// Workers start later, when there is nobody to give a refusal to.
	bound := make(chan error)
	affinity.Go(order[0], func(err error) { bound <- err })
	if err := <-bound; err != nil {
		return nil, err
	}

	cpus, slotOn := make([]int, size), make([]int, slices.Max(order)+1)
	for i := size - 1; i >= 0; i-- {
		cpus[i] = order[i%len(order)]
		slotOn[cpus[i]] = i
		occupancy.workers[cpus[i]]++
	}
	vacate := sync.OnceFunc(func() {
		occupancy.Lock()
		defer occupancy.Unlock()
		for _, id := range cpus {
			occupancy.workers[id]--
		}
	})
	return &placement{cpus, slotOn, len(slices.Compact(slices.Sorted(slices.Values(cpus)))), vacate}, nil
}

// seat returns the index of the slot that would compete with the caller for its CPU.
func (p *Pool) seat() int {
	if p.placement == nil {
		return 0
	}
	if id := affinity.Current(); uint(id) < uint(len(p.placement.slotOn)) {
		return p.placement.slotOn[id]
	}
	return 0
}
