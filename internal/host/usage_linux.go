package host

import (
	"time"

	"golang.org/x/sys/unix"
)

// ThreadUsage returns the usage of the calling thread.
func ThreadUsage() Usage {
	var usage unix.Rusage
	var cpu unix.Timespec // Rusage's own times can be a tick out of date.
	thread := unix.Gettid()
	if unix.Getrusage(unix.RUSAGE_THREAD, &usage) != nil || unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &cpu) != nil || unix.Gettid() != thread {
		return Usage{}
	}
	return Usage{thread, time.Duration(cpu.Nano()), int64(usage.Nivcsw)} //nolint:unconvert // 32 bits on some systems.
}

// YieldThread lets other threads have this CPU, and reports whether the OS can do that.
func YieldThread() bool {
	_, _, errno := unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
	return errno == 0
}
