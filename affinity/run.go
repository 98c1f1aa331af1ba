package affinity

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/spindle/spindle/internal/host"
)

// renewEvery keeps the promise of a second even if the timer is late.
const renewEvery = 500 * time.Millisecond

var errNotAllowed = errors.New("the process may not use it")

// Run calls fn on another goroutine, whose thread is bound to the CPU meanwhile,
// and returns once that is undone. If binding fails, as it does for a CPU that is not
// [Allowed], fn starts unbound and gets the error. The main thread, whose mask stands
// for the whole process, is never bound.
//
// If masks are changed from outside while fn runs, then within a second the thread
// is bound again if the CPU is allowed, and unbound if it is not.
func Run(cpu int, fn func(error)) {
	b := &binding{cpu: cpu, done: make(chan struct{})}
	go b.run(fn, nil)
	var renewals <-chan time.Time
	if !host.InBubble() { // There a ticker would keep the fake clock running for ever.
		renewals = time.Tick(renewEvery)
	}
	for {
		select {
		case <-b.done:
			return
		case <-renewals:
			b.renew()
		}
	}
}

// binding keeps one thread on one CPU.
type binding struct {
	cpu  int
	done chan struct{}

	mu       sync.Mutex
	thread   int  // The OS's ID while fn runs, and otherwise 0.
	confined bool // The thread has a mask of ours.
}

func (b *binding) run(fn func(error), locked chan<- struct{}) {
	runtime.LockOSThread()
	if locked != nil {
		close(locked)
	}
	if onMainThread() {
		// While this goroutine holds the main thread, the next cannot land on it.
		next := make(chan struct{})
		go b.run(fn, next)
		<-next
		runtime.UnlockOSThread()
		return
	}
	defer b.end()
	fn(b.begin())
}

func (b *binding) begin() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.thread = threadID()
	if err := confine(b.thread, b.cpu); err != nil {
		return fmt.Errorf("affinity: cannot bind a thread to CPU %d: %w", b.cpu, err)
	}
	b.confined = true
	return nil
}

func (b *binding) renew() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.thread != 0 {
		b.confined = confine(b.thread, b.cpu) == nil || !b.undo()
	}
}

func (b *binding) end() {
	defer close(b.done)
	b.mu.Lock()
	defer b.mu.Unlock()
	// A thread that keeps its narrow mask stays locked, so Go discards it.
	if b.undo() {
		runtime.UnlockOSThread()
	}
	b.thread = 0
}

// undo makes the thread like any other of the process, and reports whether it could.
func (b *binding) undo() bool { return !b.confined || release(b.thread) }
