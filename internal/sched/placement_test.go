package sched

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle/spindle/affinity"
	"github.com/spindle/spindle/internal/cost"
)

// machine has two nodes, each with two caches of the given number of cores.
func machine(cores int) []affinity.CPU {
	cpus := make([]affinity.CPU, 4*cores)
	for id := range cpus {
		cpus[id] = affinity.CPU{ID: id, Core: id, Cache: id - id%cores, Node: id / (2 * cores)}
	}
	return cpus
}

func TestNeighboursShareANodeAndACache(t *testing.T) {
	cpus := machine(2)
	for name, c := range map[string]struct {
		policy      affinity.Policy
		size, procs int
		want        []int
	}{
		"Spread still uses both nodes": {affinity.Spread, 4, 4, []int{0, 1, 4, 5}},
		"the best procs come first":    {affinity.Spread, 8, 4, []int{0, 1, 4, 5, 2, 3, 6, 7}},
		"groups keep a list's order":   {affinity.List(7, 0, 4, 2, 6, 1), 6, 6, []int{7, 6, 4, 0, 1, 2}},
		"a list's tail is not used":    {affinity.List(0, 4, 1), 2, 2, []int{0, 4}},
		"repeats go last":              {affinity.List(0, 4, 1), 6, 6, []int{0, 1, 4, 0, 1, 4}},
	} {
		order, err := c.policy.Order(cpus, nil)
		require.NoError(t, err)
		assert.Equal(t, c.want, arrange(order, cpus, c.size, c.procs), name)
	}
}

func TestASubtreeStaysInOneCache(t *testing.T) {
	cpus := machine(8)
	order, err := affinity.Spread.Order(cpus, nil)
	require.NoError(t, err)
	slots := arrange(order, cpus, len(cpus), len(cpus))
	for i, id := range slots {
		assert.Equal(t, cpus[slots[i&^7]].Cache, cpus[id].Cache, "slot %d and its recruiter", i)
	}
}

func TestTheCallersCPUIsSeldomAskedFor(t *testing.T) {
	var s sighting
	asked := 0
	ask := func() int { asked++; return asked }
	assert.Equal(t, 1, s.locate(7, 0, ask))
	assert.Equal(t, 1, s.locate(7, cost.SpinTime-1, ask), "a recent answer serves")
	assert.Equal(t, 2, s.locate(7, cost.SpinTime, ask), "an old one does not")
	assert.Equal(t, 3, s.locate(8, cost.SpinTime, ask), "nor another caller's")
	assert.Equal(t, 4, s.locate(8, 0, ask), "nor one from before the clock jumped back")
}
