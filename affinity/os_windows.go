package affinity

import (
	"fmt"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/spindle/spindle/internal/cpulist"
)

// relationAll, unlike RelationNumaNode, lists every processor group of a node.
const relationAll = 0xffff

var (
	kernel32                         = windows.NewLazySystemDLL("kernel32.dll")
	getActiveProcessorGroupCount     = kernel32.NewProc("GetActiveProcessorGroupCount")
	getCurrentProcessorNumberEx      = kernel32.NewProc("GetCurrentProcessorNumberEx")
	getLogicalProcessorInformationEx = kernel32.NewProc("GetLogicalProcessorInformationEx")
	getProcessAffinityMask           = kernel32.NewProc("GetProcessAffinityMask")
	setThreadGroupAffinity           = kernel32.NewProc("SetThreadGroupAffinity")

	// Package initialisation runs on the main thread.
	mainThread = threadID()
)

// groupAffinity is GROUP_AFFINITY.
type groupAffinity struct {
	mask  uintptr
	group uint16
	_     [3]uint16
}

func allowed() ([]CPU, error) {
	mask, err := maskOfProcess()
	if err != nil {
		return nil, err
	}
	var size uint32
	_, _, _ = getLogicalProcessorInformationEx.Call(relationAll, 0, uintptr(unsafe.Pointer(&size)))
	records := make([]byte, size)
	if ok, _, err := getLogicalProcessorInformationEx.Call(relationAll, uintptr(unsafe.Pointer(unsafe.SliceData(records))), uintptr(unsafe.Pointer(&size))); ok == 0 {
		return nil, fmt.Errorf("affinity: the OS refuses to describe its CPUs: %w", err)
	}
	return slices.DeleteFunc(decodeRelations(records[:size]), func(c CPU) bool { return !mask.allows(c.ID) }), nil
}

// processMask is what the process and the system have of one processor group.
type processMask struct{ process, system uintptr }

func maskOfProcess() (m processMask, err error) {
	if ok, _, err := getProcessAffinityMask.Call(uintptr(windows.CurrentProcess()), uintptr(unsafe.Pointer(&m.process)), uintptr(unsafe.Pointer(&m.system))); ok == 0 {
		return m, fmt.Errorf("affinity: the OS refuses to list the allowed CPUs: %w", err)
	}
	return m, nil
}

// allows knows that a narrowed mask confines the process to one group. Otherwise all are open to it.
func (m processMask) allows(id int) bool {
	return m.process == m.system || id/groupSize == current()/groupSize && m.process>>(id%groupSize)&1 != 0
}

func setAffinity(thread int, to groupAffinity) error {
	handle, err := windows.OpenThread(windows.THREAD_SET_INFORMATION|windows.THREAD_QUERY_INFORMATION, false, uint32(thread))
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	if ok, _, err := setThreadGroupAffinity.Call(uintptr(handle), uintptr(unsafe.Pointer(&to)), 0); ok == 0 {
		return err
	}
	return nil
}

func confine(thread, cpu int) error {
	mask, err := maskOfProcess()
	if err != nil {
		return err
	}
	if uint(cpu) >= cpulist.Limit || !mask.allows(cpu) {
		return errNotAllowed
	}
	return setAffinity(thread, groupAffinity{mask: 1 << (cpu % groupSize), group: uint16(cpu / groupSize)})
}

// release gives a thread the mask that the process has now. With several processor groups
// it cannot: a new thread spans them all, but only one group can be asked for.
func release(thread int) bool {
	groups, _, _ := getActiveProcessorGroupCount.Call()
	mask, err := maskOfProcess()
	return uint16(groups) == 1 && err == nil && setAffinity(thread, groupAffinity{mask: mask.process}) == nil
}

func threadID() int { return int(windows.GetCurrentThreadId()) }

func onMainThread() bool { return threadID() == mainThread }

func current() int {
	var number struct {
		group  uint16
		cpu, _ uint8
	}
	// SyscallN, unlike Call, leaves number on the stack.
	_, _, _ = syscall.SyscallN(getCurrentProcessorNumberEx.Addr(), uintptr(unsafe.Pointer(&number)))
	return int(number.group)*groupSize + int(number.cpu)
}
