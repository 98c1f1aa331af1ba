package affinity

import (
	"fmt"
	"os"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func tree(files map[string]string) fstest.MapFS {
	fs := fstest.MapFS{}
	for name, text := range files {
		fs[name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	return fs
}

func siblings(id int) string {
	return fmt.Sprintf("system/cpu/cpu%d/topology/thread_siblings_list", id)
}

func order(t *testing.T, p Policy, cpus []CPU, busy map[int]int) []int {
	t.Helper()
	ids, err := p.Order(cpus, func(id int) int { return busy[id] })
	require.NoError(t, err)
	return ids
}

func TestTwoSocketsWithSMT(t *testing.T) {
	files := map[string]string{"system/node/node0/cpulist": "0-3", "system/node/node1/cpulist": "4-5,6,7", "system/node/online": "0-1"}
	for id := range 8 {
		files[siblings(id)] = fmt.Sprintf("%d-%d", id&^1, id|1)
	}
	cpus := describe(tree(files), []int{0, 1, 2, 3, 4, 5, 6, 7})
	assert.Equal(t, CPU{ID: 5, Core: 4, Node: 1}, cpus[5])
	assert.Equal(t, []int{0, 4, 2, 6, 1, 5, 3, 7}, order(t, Spread, cpus, nil))
	assert.Equal(t, []int{0, 2, 1, 3, 4, 6, 5, 7}, order(t, Compact, cpus, nil))
	assert.Equal(t, []int{2, 6}, order(t, Spread, cpus, map[int]int{0: 1, 4: 1})[:2], "a second pool takes free cores")
	assert.Equal(t, []int{1, 2, 3}, order(t, Spread, cpus[1:4], nil), "a core counts as whole if one sibling is allowed")
}

func TestSlowCores(t *testing.T) {
	intel := tree(map[string]string{"cpu_atom/cpus": "0-1", siblings(2): "2,3", siblings(3): "2,3"})
	assert.Equal(t, []int{2, 0, 1, 3}, order(t, Spread, describe(intel, []int{0, 1, 2, 3}), nil))

	arm := tree(map[string]string{"system/cpu/cpu0/cpu_capacity": "300", "system/cpu/cpu1/cpu_capacity": "860", "system/cpu/cpu2/cpu_capacity": "1024"})
	assert.Equal(t, []int{1, 2, 0}, order(t, Compact, describe(arm, []int{0, 1, 2}), nil))
}

func TestLowPowerCoresAreSlow(t *testing.T) {
	cpus := describe(tree(map[string]string{"cpu_atom/cpus": "1", "cpu_lowpower/cpus": "2"}), []int{0, 1, 2})
	assert.Equal(t, []bool{false, true, true}, []bool{cpus[0].Slow, cpus[1].Slow, cpus[2].Slow})
}

func TestCompactFillsOneCacheBeforeTheNext(t *testing.T) {
	files := map[string]string{}
	cache := func(id, index int, level, sharers string) {
		dir := fmt.Sprintf("system/cpu/cpu%d/cache/index%d/", id, index)
		files[dir+"level"], files[dir+"shared_cpu_list"] = level, sharers
	}
	for id := range 8 {
		files[siblings(id)] = fmt.Sprintf("%d,%d", id%4, id%4+4)
		cache(id, 0, "1", files[siblings(id)])
		cache(id, 1, "3", []string{"0-1,4-5", "2-3,6-7"}[id%4/2])
		cache(id, 2, "2", files[siblings(id)])
	}
	all := []int{0, 1, 2, 3, 4, 5, 6, 7}
	cpus := describe(tree(files), all)
	assert.Equal(t, []CPU{{ID: 7, Core: 3, Cache: 2}}, describe(tree(files), []int{7}))
	assert.Equal(t, []int{0, 1, 4, 5, 2, 3, 6, 7}, order(t, Compact, cpus, nil))
	assert.Equal(t, all, order(t, Spread, cpus, nil))
	assert.Equal(t, []int{2, 3}, order(t, Compact, cpus, map[int]int{0: 1, 1: 1})[:2], "a second pool takes free cores")

	files["cpu_atom/cpus"] = "0-1,4-5"
	assert.Equal(t, []int{2, 3}, order(t, Compact, describe(tree(files), all), nil)[:2], "fast cores come first")
}

func TestHighCPUsWithHiddenTopology(t *testing.T) {
	mask := unix.NewCPUSet(2048)
	mask.Set(3)
	mask.Set(1500)
	assert.Equal(t, []int{3, 1500}, order(t, Spread, describe(tree(nil), members(mask)), nil))
}

func TestBindingSparesTheMainThreadAndIsUndone(t *testing.T) {
	cpus, err := Allowed()
	require.NoError(t, err)
	before, err := maskOf(os.Getpid())
	require.NoError(t, err)
	var wg sync.WaitGroup
	threads := make([]int, 100)
	for i := range threads {
		id := cpus[i%len(cpus)].ID
		wg.Add(1)
		go Run(id, func(err error) {
			defer wg.Done()
			assert.NoError(t, err)
			assert.False(t, onMainThread())
			mask, _ := maskOf(threadID())
			assert.Equal(t, []int{id}, members(mask))
			threads[i] = unix.Gettid()
		})
	}
	wg.Wait()
	for _, thread := range threads {
		require.Eventually(t, func() bool {
			mask, err := maskOf(thread)
			return err == nil && mask.Count() == before.Count()
		}, time.Minute, time.Millisecond)
	}
}
