package affinity

import (
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/spindle/spindle/internal/cpulist"
)

// slowCapacity is the share of the top cpu_capacity below which a core is slow.
// It keeps the big cores of a three-tier Arm chip with the prime one.
const slowCapacity = 0.7

// sysfs is a tree like /sys/devices. Containers may hide any part of it, and a
// file that is missing reads as zero or empty.
type sysfs struct{ fs.FS }

func (s sysfs) text(path string) string {
	text, _ := fs.ReadFile(s, path)
	return strings.TrimSpace(string(text))
}

func (s sysfs) number(path string) int {
	n, _ := strconv.Atoi(s.text(path))
	return n
}

func (s sysfs) cpus(path string) []int {
	ids, _ := cpulist.Parse(s.text(path))
	return ids
}

// lastCache returns the CPUs that share the highest cache of the CPU described in dir.
func (s sysfs) lastCache(dir string) []int {
	last, top := "", 0
	caches, _ := fs.Glob(s, dir+"/cache/index*")
	for _, cache := range caches {
		if level := s.number(cache + "/level"); level > top {
			last, top = cache, level
		}
	}
	return s.cpus(last + "/shared_cpu_list")
}

// describe reads the topology of the given CPUs. One that the tree says nothing
// about counts as a fast core, in cache group 0 on node 0.
func describe(devices fs.FS, ids []int) []CPU {
	s := sysfs{devices}
	nodeOf, cacheOf := map[int]int{}, map[int]int{}
	nodes, _ := fs.Glob(s, "system/node/node*")
	for _, dir := range nodes {
		node, _ := strconv.Atoi(strings.TrimPrefix(dir, "system/node/node"))
		for _, id := range s.cpus(dir + "/cpulist") {
			nodeOf[id] = node
		}
	}
	slow := append(s.cpus("cpu_atom/cpus"), s.cpus("cpu_lowpower/cpus")...)

	cpus := make([]CPU, len(ids))
	capacity, top := make([]int, len(ids)), 0
	for i, id := range ids {
		dir := "system/cpu/cpu" + strconv.Itoa(id)
		if _, known := cacheOf[id]; !known {
			sharers := s.lastCache(dir)
			for _, sharer := range sharers {
				cacheOf[sharer] = sharers[0] // Linux lists them by rising ID.
			}
		}
		core := slices.Min(append(s.cpus(dir+"/topology/thread_siblings_list"), id))
		cpus[i] = CPU{ID: id, Core: core, Cache: cacheOf[id], Node: nodeOf[id], Slow: slices.Contains(slow, id)}
		capacity[i] = s.number(dir + "/cpu_capacity")
		top = max(top, capacity[i])
	}
	for i, c := range capacity {
		if c > 0 && float64(c) < slowCapacity*float64(top) {
			cpus[i].Slow = true
		}
	}
	return cpus
}
