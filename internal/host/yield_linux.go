//go:build !sim

package host

import "golang.org/x/sys/unix"

// YieldThread lets other threads have this CPU, if any wants it.
func YieldThread() { _, _ = unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }
