package affinity

import (
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/spindle/spindle/internal/cpulist"
	"github.com/spindle/spindle/internal/host"
)

const thisThread = 0

func allowed() ([]CPU, error) {
	// The main thread's mask, because the caller's may be a pinned worker's.
	mask, err := maskOf(os.Getpid())
	if err != nil {
		return nil, err
	}
	return describe(os.DirFS("/sys/devices"), members(mask)), nil
}

func maskOf(thread int) (unix.CPUSetDynamic, error) {
	mask := unix.NewCPUSet(cpulist.Limit)
	if err := unix.SchedGetaffinityDynamic(thread, mask); err != nil {
		return nil, fmt.Errorf("affinity: the OS refuses to list the allowed CPUs: %w", err)
	}
	return mask, nil
}

func members(mask unix.CPUSetDynamic) []int {
	ids := make([]int, 0, mask.Count())
	for id := 0; len(ids) < cap(ids); id++ {
		if mask.IsSet(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

func bind(id int) (restore func() error, err error) {
	before, err := maskOf(thisThread)
	if err != nil {
		return nil, err
	}
	only := unix.NewCPUSet(cpulist.Limit)
	if id >= 0 {
		only.Set(id)
	}
	if err := unix.SchedSetaffinityDynamic(thisThread, only); err != nil {
		return nil, fmt.Errorf("affinity: the OS refuses to bind a thread to CPU %d: %w", id, err)
	}
	return func() error { return unix.SchedSetaffinityDynamic(thisThread, before) }, nil
}

func onMainThread() bool { return unix.Gettid() == os.Getpid() }

func current() int {
	if word, ok := host.CPUWord(); ok {
		return int(word & 0xfff) // Linux keeps the node in the bits above.
	}
	var id uint32
	if _, _, errno := unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&id)), 0, 0); errno != 0 {
		return -1
	}
	return int(id)
}
