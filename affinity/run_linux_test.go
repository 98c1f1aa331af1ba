package affinity

import (
	"os"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/unix"

	"github.com/spindle/spindle/internal/cpulist"
)

func cpusOf(thread int) []int {
	mask, _ := maskOf(thread)
	return members(mask)
}

func setCPUs(thread int, ids ...int) {
	mask := unix.NewCPUSet(cpulist.Limit)
	for _, id := range ids {
		mask.Set(id)
	}
	_ = unix.SchedSetaffinityDynamic(thread, mask) // The thread may have ended.
}

// taskset does to this process what taskset -a -p does.
func taskset(ids ...int) {
	threads, _ := os.ReadDir("/proc/self/task")
	for _, entry := range threads {
		thread, _ := strconv.Atoi(entry.Name())
		setCPUs(thread, ids...)
	}
}

// twoCPUs returns two allowed CPUs, and restores all masks when the test ends.
func twoCPUs(t *testing.T) (a, b int) {
	all := cpusOf(os.Getpid())
	if len(all) < 2 {
		t.Skip("needs two CPUs")
	}
	t.Cleanup(func() { taskset(all...) })
	return all[0], all[1]
}

func TestACPUTakenAwayIsNotUsedAgain(t *testing.T) {
	kept, taken := twoCPUs(t)
	var thread int
	Run(taken, func(err error) {
		assert.NoError(t, err)
		thread = threadID()
		taskset(kept)
	})
	assert.Equal(t, []int{kept}, cpusOf(thread), "the old mask must not come back")
	Run(taken, func(err error) {
		assert.ErrorIs(t, err, errNotAllowed)
		assert.Equal(t, []int{kept}, cpusOf(threadID()))
	})
}

func TestARestoredThreadHasCPUsGivenMeanwhile(t *testing.T) {
	a, b := twoCPUs(t)
	taskset(a)
	var thread int
	Run(a, func(error) {
		thread = threadID()
		taskset(a, b)
	})
	assert.Equal(t, []int{a, b}, cpusOf(thread))
}

func TestARestoredThreadLeavesRoomForItsCpusetToGrow(t *testing.T) {
	cpu, _ := twoCPUs(t)
	everything := unix.NewCPUSet(cpulist.Limit)
	everything.Fill()
	taskset(members(everything)...)
	var asked int
	setMask = func(thread int, mask unix.CPUSetDynamic) error {
		asked = mask.Count()
		return unix.SchedSetaffinityDynamic(thread, mask)
	}
	defer func() { setMask = unix.SchedSetaffinityDynamic }()
	Run(cpu, func(err error) { assert.NoError(t, err) })
	assert.Equal(t, cpulist.Limit, asked)
}

func TestABusyThreadFollowsWhatIsAllowed(t *testing.T) {
	other, mine := twoCPUs(t)
	Run(mine, func(error) {
		movesTo := func(id int) {
			moved := func() bool { return slices.Equal([]int{id}, cpusOf(threadID())) }
			for began := time.Now(); !moved() && time.Since(began) < time.Minute; {
				runtime.Gosched()
			}
			assert.True(t, moved())
		}
		setCPUs(os.Getpid(), other)
		movesTo(other)
		taskset(other, mine)
		movesTo(mine)
	})
}
