package affinity

import (
	"fmt"
	"math/bits"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

const groupSize = 64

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

func (g groupAffinity) ids() (ids []int) {
	for m := uint64(g.mask); m != 0; m &= m - 1 {
		ids = append(ids, int(g.group)*groupSize+bits.TrailingZeros64(m))
	}
	return ids
}

// relation is SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX for a core or a NUMA node.
type relation struct {
	kind, size uint32
	head       [4]byte // A core's flags and efficiency class, or a node's number.
	_          [20]byte
	cpus       groupAffinity
}

const (
	relationCore = 0
	relationNode = 1
)

func relations(kind uintptr) ([]relation, error) {
	var size uint32
	_, _, _ = getLogicalProcessorInformationEx.Call(kind, 0, uintptr(unsafe.Pointer(&size)))
	buf := make([]byte, uintptr(size)+unsafe.Sizeof(relation{}))
	if ok, _, err := getLogicalProcessorInformationEx.Call(kind, uintptr(unsafe.Pointer(&buf[0])), uintptr(unsafe.Pointer(&size))); ok == 0 {
		return nil, fmt.Errorf("affinity: the OS refuses to describe its CPUs: %w", err)
	}
	var all []relation
	for at := uint32(0); at < size; at += all[len(all)-1].size {
		all = append(all, *(*relation)(unsafe.Pointer(&buf[at])))
	}
	return all, nil
}

func allowed() ([]CPU, error) {
	var process, system uintptr
	if ok, _, err := getProcessAffinityMask.Call(uintptr(windows.CurrentProcess()), uintptr(unsafe.Pointer(&process)), uintptr(unsafe.Pointer(&system))); ok == 0 {
		return nil, fmt.Errorf("affinity: the OS refuses to list the allowed CPUs: %w", err)
	}
	cores, err := relations(relationCore)
	if err != nil {
		return nil, err
	}
	nodes, err := relations(relationNode)
	if err != nil {
		return nil, err
	}
	nodeOf := map[int]int{}
	for _, node := range nodes {
		for _, id := range node.cpus.ids() {
			nodeOf[id] = int(node.head[0]) | int(node.head[1])<<8
		}
	}
	var fastest byte
	for _, core := range cores {
		fastest = max(fastest, core.head[1])
	}
	// A narrowed mask confines the process to one group; otherwise all are open to it.
	narrowed, group := process != system, current()/groupSize
	var cpus []CPU
	for _, core := range cores {
		siblings := core.cpus.ids()
		for _, id := range siblings {
			if !narrowed || id/groupSize == group && process>>(id%groupSize)&1 != 0 {
				cpus = append(cpus, CPU{ID: id, Core: siblings[0], Node: nodeOf[id], Slow: core.head[1] < fastest})
			}
		}
	}
	slices.SortFunc(cpus, func(a, b CPU) int { return a.ID - b.ID })
	return cpus, nil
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
