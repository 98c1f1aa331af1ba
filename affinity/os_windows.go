package affinity

import (
	"fmt"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// relationAll, unlike RelationNumaNode, lists every processor group of a node.
const relationAll = 0xffff

var (
	kernel32                         = windows.NewLazySystemDLL("kernel32.dll")
	getCurrentProcessorNumberEx      = kernel32.NewProc("GetCurrentProcessorNumberEx")
	getLogicalProcessorInformationEx = kernel32.NewProc("GetLogicalProcessorInformationEx")
	getProcessAffinityMask           = kernel32.NewProc("GetProcessAffinityMask")
	setThreadGroupAffinity           = kernel32.NewProc("SetThreadGroupAffinity")

	// Package initialisation runs on the main thread.
	mainThread = windows.GetCurrentThreadId()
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

func swapAffinity(to groupAffinity) (before groupAffinity, err error) {
	if ok, _, err := setThreadGroupAffinity.Call(uintptr(windows.CurrentThread()), uintptr(unsafe.Pointer(&to)), uintptr(unsafe.Pointer(&before))); ok == 0 {
		return before, err
	}
	return before, nil
}

func bind(id int) (restore func() error, err error) {
	before, err := swapAffinity(groupAffinity{mask: 1 << (uint(id) % groupSize), group: uint16(id / groupSize)})
	if err != nil {
		return nil, fmt.Errorf("affinity: the OS refuses to bind a thread to CPU %d: %w", id, err)
	}
	return func() error {
		_, err := swapAffinity(before)
		return err
	}, nil
}

func onMainThread() bool { return windows.GetCurrentThreadId() == mainThread }

func current() int {
	var number struct {
		group  uint16
		cpu, _ uint8
	}
	// SyscallN, unlike Call, leaves number on the stack.
	_, _, _ = syscall.SyscallN(getCurrentProcessorNumberEx.Addr(), uintptr(unsafe.Pointer(&number)))
	return int(number.group)*groupSize + int(number.cpu)
}
