package sched

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/spindle/spindle/affinity"
	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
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

// choose picks CPUs for size workers. An elastic pool gets no more than the
// policy has, and occupies only as many as GOMAXPROCS lets it use.
func choose(policy affinity.Policy, size int, elastic bool) (*placement, error) {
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

	procs := min(size, host.Procs())
	cpus, slotOn := arrange(order, allowed, size, procs), make([]int, slices.Max(order)+1)
	for i, id := range slices.Backward(cpus) {
		slotOn[id] = i
	}
	inUse := cpus
	if elastic {
		inUse = cpus[:procs]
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

// arrange gives size slots the first CPUs of order, so that neighbours share a node and a
// cache: they run neighbouring ranges, and recruit each other. Most work reaches only as
// many slots as can run at once, so the best procs CPUs stay ahead, and repeats go last.
func arrange(order []int, topology []affinity.CPU, size, procs int) []int {
	type choice struct{ id, repeat, reserve, node, cache int }
	byID := map[int]affinity.CPU{}
	for _, cpu := range topology {
		byID[cpu.ID] = cpu
	}
	choices, uses, nodes, caches := make([]choice, size), map[int]int{}, ranks{}, ranks{}
	for i := range choices {
		cpu := byID[order[i%len(order)]]
		choices[i] = choice{cpu.ID, uses[cpu.ID], min(i/procs, 1), nodes.of(cpu.Node), caches.of(cpu.Cache)}
		uses[cpu.ID]++
	}
	slices.SortStableFunc(choices, func(a, b choice) int {
		return cmp.Or(a.repeat-b.repeat, a.reserve-b.reserve, a.node-b.node, a.cache-b.cache)
	})
	cpus := make([]int, size)
	for i, c := range choices {
		cpus[i] = c.id
	}
	return cpus
}

// ranks numbers groups as they are met, so that the one with the policy's best CPU is first.
type ranks map[int]int

func (r ranks) of(group int) int {
	if _, met := r[group]; !met {
		r[group] = len(r)
	}
	return r[group]
}

// seat returns the index of the slot that would compete with the caller for its CPU.
// In an unpinned pool there is none for a task or a launch, which has a place of its own.
func (p *Pool) seat(scope *Scope) int {
	if p.placement == nil {
		if v := scope.innermost(); v != nil && v.pool == p {
			return -1
		}
		return 0
	}
	if id := callersCPU(); uint(id) < uint(len(p.placement.slotOn)) {
		return p.placement.slotOn[id]
	}
	return 0
}

var _, hasCPUWord = host.CPUWord()

// callersCPU is affinity.Current, but seldom enters the OS.
func callersCPU() int {
	if hasCPUWord && runtime.GOOS == "linux" {
		return affinity.Current()
	}
	caller := host.Locality()
	return sightings[caller%uint64(len(sightings))].locate(caller, host.Now(), affinity.Current)
}

// sightings has a prime length, which spreads out callers' aligned addresses.
var sightings [251]sighting

// sighting is where a caller was last seen. Callers that share one may race, but
// a wrong CPU costs only a part that is taken back.
type sighting struct {
	caller uint64
	at     time.Duration
	cpu    int
	_      host.Pad
}

// locate asks again once the caller could have parked, since it may then wake anywhere.
func (s *sighting) locate(caller uint64, now time.Duration, ask func() int) int {
	if host.Peek(&s.caller) != caller || host.Due(host.Peek(&s.at), cost.SpinTime, now) {
		host.Poke(&s.cpu, ask())
		host.Poke(&s.caller, caller)
		host.Poke(&s.at, now)
	}
	return host.Peek(&s.cpu)
}
