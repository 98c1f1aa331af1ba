package affinity

import (
	"fmt"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/spindle/spindle/internal/cpulist"
	"github.com/spindle/spindle/internal/host"
)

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

// setMask is a variable so that tests can see what is asked for, which Linux does not show.
var setMask = unix.SchedSetaffinityDynamic

func confine(thread, cpu int) error {
	mask, err := maskOf(os.Getpid())
	if err != nil {
		return err
	}
	// Linux itself would let a thread leave the mask that taskset gave the process.
	if cpu < 0 || !mask.IsSet(cpu) {
		return errNotAllowed
	}
	mask.Zero()
	mask.Set(cpu)
	return setMask(thread, mask)
}

// release gives a thread the mask that the process has now. It asks for every CPU first,
// and for fewer only if that gives too many: since Linux 6.2 a thread never gets more
// than it last asked for, even if its cpuset grows.
func release(thread int) bool {
	request := unix.NewCPUSet(cpulist.Limit)
	request.Fill()
	for range 3 { // The third is for a process whose mask changes meanwhile.
		if setMask(thread, request) != nil {
			return false
		}
		granted, errThread := maskOf(thread)
		process, errProcess := maskOf(os.Getpid())
		if errThread != nil || errProcess != nil {
			return false
		}
		if slices.Equal(granted, process) {
			break
		}
		request = process
	}
	return true
}

func threadID() int { return unix.Gettid() }

func onMainThread() bool { return threadID() == os.Getpid() }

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
