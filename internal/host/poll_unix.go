//go:build unix && !sim

package host

import (
	"os"
	"sync"
	"syscall"
)

var poller struct {
	sync.Mutex
	r, w    *os.File
	conn    syscall.RawConn
	written bool
	token   [1]byte
}

// PollNetwork makes the runtime ready the goroutines whose I/O has come. It polls
// only when a P has nothing to run, or else every 10 ms, and runtime.Gosched
// always leaves it something. So this waits for a pipe that it has just written.
func PollNetwork() {
	if !poller.TryLock() {
		return
	}
	defer poller.Unlock()
	if poller.r == nil {
		var err error
		if poller.r, poller.w, err = os.Pipe(); err != nil {
			return
		}
		poller.conn, _ = poller.r.SyscallConn() // Fails only for a nil file.
	}
	poller.written = false
	_ = poller.conn.Read(writeThenRead)
}

// writeThenRead is called once before the wait for the pipe, and once after.
func writeThenRead(fd uintptr) (done bool) {
	if poller.written {
		_, _ = syscall.Read(int(fd), poller.token[:])
		return true
	}
	poller.written = true
	_, err := poller.w.Write(poller.token[:])
	return err != nil
}

// StopPolling closes the pipe, unless it is in use. PollNetwork opens it again.
func StopPolling() {
	if !poller.TryLock() {
		return
	}
	defer poller.Unlock()
	if poller.r != nil {
		_, _ = poller.r.Close(), poller.w.Close()
		poller.r, poller.w, poller.conn = nil, nil, nil
	}
}
