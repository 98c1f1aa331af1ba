//go:build !sim

package host

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	kernel32  = windows.NewLazySystemDLL("kernel32.dll")
	counter   = kernel32.NewProc("QueryPerformanceCounter").Addr()
	frequency = query(kernel32.NewProc("QueryPerformanceFrequency").Addr())
)

func query(proc uintptr) (value int64) {
	_, _, _ = syscall.SyscallN(proc, uintptr(unsafe.Pointer(&value)))
	return value
}

// systemClock reads the performance counter, because package time ticks only
// every 0.5 to 16 ms here.
func systemClock() time.Duration {
	count := query(counter)
	return time.Duration(count/frequency*1e9 + count%frequency*1e9/frequency)
}
