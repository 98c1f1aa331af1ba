package affinity

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Policy chooses which CPUs a pool uses. The pool then gives neighbouring workers
// the ones that share a node and a cache. The zero value is [Spread].
type Policy struct {
	compact, listed bool
	list            []int
}

var (
	// Spread takes NUMA nodes in turn, for the most memory bandwidth. It uses
	// fast cores, then slow ones, then SMT siblings.
	Spread = Policy{}
	// Compact fills one NUMA node before the next, and within it one last-level
	// cache before the next, for the cheapest sharing. Within a cache it uses fast
	// cores, then slow ones, then SMT siblings.
	Compact = Policy{compact: true}
)

// List is the policy that uses the given CPUs, and prefers the earlier ones.
func List(cpus ...int) Policy { return Policy{listed: true, list: slices.Clone(cpus)} }

// Order returns the IDs that the policy would use out of cpus, best first.
// busy, which may be nil, gives the number of workers already bound to a CPU;
// Spread and Compact put such CPUs and their siblings last.
func (p Policy) Order(cpus []CPU, busy func(id int) int) ([]int, error) {
	if p.listed {
		return p.checkedList(cpus)
	}
	if len(cpus) == 0 {
		return nil, errors.New("affinity: there are no CPUs to choose from")
	}
	if busy == nil {
		busy = func(int) int { return 0 }
	}
	candidates := rank(cpus, busy)
	// A cache with a free fast core comes before one with only slow or busy cores.
	bestTier := map[int]int{}
	for _, c := range candidates {
		if best, ok := bestTier[c.Cache]; !ok || c.tier < best {
			bestTier[c.Cache] = c.tier
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		if p.compact {
			return cmp.Or(a.busy-b.busy, a.Node-b.Node, bestTier[a.Cache]-bestTier[b.Cache], a.Cache-b.Cache, a.tier-b.tier)
		}
		return cmp.Or(a.busy-b.busy, a.tier-b.tier, a.turn-b.turn, a.Node-b.Node)
	})
	ids := make([]int, len(candidates))
	for i, c := range candidates {
		ids[i] = c.ID
	}
	return ids, nil
}

func (p Policy) checkedList(cpus []CPU) ([]int, error) {
	if len(p.list) == 0 {
		return nil, errors.New("affinity: the list of CPUs is empty")
	}
	for _, id := range p.list {
		if !slices.ContainsFunc(cpus, func(c CPU) bool { return c.ID == id }) {
			return nil, fmt.Errorf("affinity: CPU %d is not one of the %d that this process may use", id, len(cpus))
		}
	}
	return slices.Clone(p.list), nil
}

type candidate struct {
	CPU
	busy int
	tier int // 0 for a free fast core, 1 for a free slow one, then 2 more for each thread on the core.
	turn int // Position among the CPUs of the same node, tier and load.
}

func rank(cpus []CPU, busy func(int) int) []candidate {
	ranked := make([]candidate, len(cpus))
	threads := map[int]int{}
	for i, c := range cpus {
		ranked[i] = candidate{CPU: c, busy: busy(c.ID)}
		threads[c.Core] += ranked[i].busy
	}
	turns := map[[3]int]int{}
	for i := range ranked {
		c := &ranked[i]
		c.tier = 2 * threads[c.Core]
		threads[c.Core]++
		if c.Slow {
			c.tier++
		}
		peers := [3]int{c.Node, c.tier, c.busy}
		c.turn = turns[peers]
		turns[peers]++
	}
	return ranked
}
