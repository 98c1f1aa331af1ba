package affinity

import (
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/spindle/spindle/internal/cpulist"
)

// slowCapacity is the share of the top cpu_capacity below which a core is slow.
// It keeps the big cores of a three-tier Arm chip with the prime one.
const slowCapacity = 0.7

// describe reads the topology of the given CPUs from a tree like /sys/devices.
// Containers may hide any part of it: a CPU then counts as a fast core on node 0.
func describe(devices fs.FS, ids []int) []CPU {
	read := func(format string, args ...any) string {
		text, _ := fs.ReadFile(devices, fmt.Sprintf(format, args...))
		return strings.TrimSpace(string(text))
	}
	nodeOf := map[int]int{}
	nodes, _ := fs.ReadDir(devices, "system/node")
	for _, entry := range nodes {
		if node, err := strconv.Atoi(strings.TrimPrefix(entry.Name(), "node")); err == nil {
			members, _ := cpulist.Parse(read("system/node/node%d/cpulist", node))
			for _, id := range members {
				nodeOf[id] = node
			}
		}
	}
	atoms, _ := cpulist.Parse(read("cpu_atom/cpus"))

	cpus := make([]CPU, len(ids))
	capacity, top := make([]int, len(ids)), 0
	for i, id := range ids {
		cpus[i] = CPU{ID: id, Core: id, Node: nodeOf[id], Slow: slices.Contains(atoms, id)}
		if siblings, err := cpulist.Parse(read("system/cpu/cpu%d/topology/thread_siblings_list", id)); err == nil {
			cpus[i].Core = slices.Min(siblings)
		}
		capacity[i], _ = strconv.Atoi(read("system/cpu/cpu%d/cpu_capacity", id))
		top = max(top, capacity[i])
	}
	for i, c := range capacity {
		if c > 0 && float64(c) < slowCapacity*float64(top) {
			cpus[i].Slow = true
		}
	}
	return cpus
}
