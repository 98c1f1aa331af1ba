package task

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/spindle/spindle/internal/atomic"
	"github.com/spindle/spindle/internal/host"

	"github.com/spindle/spindle/internal/sched"
	"github.com/spindle/spindle/pool"
)

var (
	// ErrClosed refuses a task or a run, because its group or pool is closed.
	ErrClosed = errors.New("task: closed")
	// ErrRunning refuses to run a graph that is running already.
	ErrRunning = errors.New("task: the graph is running already")
	// ErrSelfWait refuses a wait that could end only after the waiting task, or host function, has.
	ErrSelfWait = errors.New("task: work cannot wait for itself, or for its whole group or stream")
)

// failure is one error, shared by the task that made it and those that it stopped.
type failure struct {
	err   error
	panic *pool.Panic // The one that err comes from, if any.
	heard atomic.Bool
}

// tell returns the error, if any, for a waiter.
func (f *failure) tell() error {
	if f == nil {
		return nil
	}
	if !f.heard.Load() {
		f.heard.Store(true)
		f.panic.Heard()
	}
	return f.err
}

// maxPanics is how many panics a group keeps whole; it counts the rest.
const maxPanics = 8

// failures is what waiting for a whole group reports: the first error, and the panics.
type failures struct {
	occurred atomic.Bool
	mu       host.Mutex
	kept     []*failure
	dropped  int
}

// add notes the error of one of the group's tasks.
func (fs *failures) add(err error) *failure {
	f := &failure{err: err, panic: sched.PanicIn(err)}
	if f.panic == nil {
		fs.adopt(f)
		return f
	}
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.occurred.Store(true)
	if len(fs.kept) == maxPanics {
		fs.dropped++
		// One that a waiter has had makes room. If none has, a flood is under way.
		heard := slices.IndexFunc(fs.kept[1:], func(old *failure) bool { return old.heard.Load() })
		if heard < 0 && bits.OnesCount(uint(fs.dropped)) > 1 {
			f.panic.Heard()
			return f
		}
		fs.kept = slices.Delete(fs.kept, 1+max(heard, 0), 2+max(heard, 0))
	}
	f.panic.Watch()
	fs.kept = append(fs.kept, f)
	return f
}

// adopt keeps f if it is the first. It may have come from another group.
func (fs *failures) adopt(f *failure) {
	if fs.occurred.Load() {
		return
	}
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if !fs.occurred.Swap(true) {
		fs.kept = append(fs.kept, f)
	}
}

// tell returns the errors for a waiter, joined with that of its own wait.
func (fs *failures) tell(own error) error {
	if !fs.occurred.Load() {
		return own
	}
	fs.mu.Lock()
	defer fs.mu.Unlock()
	var errs []error
	for _, f := range fs.kept {
		errs = append(errs, f.tell())
	}
	if fs.dropped > 0 {
		errs = append(errs, fmt.Errorf("task: and %d more panics", fs.dropped))
	}
	if own != nil && !errors.Is(errs[0], own) {
		errs = append(errs, own)
	}
	if len(errs) == 1 {
		return errs[0]
	}
	return errors.Join(errs...)
}

func (fs *failures) reset() {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.kept, fs.dropped = nil, 0
	fs.occurred.Store(false)
}
