package pool

import (
	"fmt"

	"github.com/spindle/spindle/affinity"
	"github.com/spindle/spindle/internal/sched"
)

// MaxWorkers is the largest size of a pool.
const MaxWorkers = sched.MaxWorkers

// Pool is a set of workers. They start when work needs them and leave after a
// quarter of a second without any, so an idle or dropped pool holds no goroutine.
// All methods are safe for concurrent use.
type Pool sched.Pool

func (p *Pool) engine() *sched.Pool { return (*sched.Pool)(p) }

// Option configures [New].
type Option struct {
	workers int
	sized   bool
	policy  *affinity.Policy
}

// Workers sets the number of participants in a loop, the caller included. It
// may exceed the CPUs. Without it, the width follows GOMAXPROCS.
func Workers(n int) Option { return Option{workers: n, sized: true} }

// Pinned binds each worker's thread to a CPU that the policy chooses. The
// caller of a loop is not bound; the worker on its CPU sits that loop out.
//
// A body on a bound thread passes its one-CPU mask to child processes and to threads
// that C code starts. It must not call an iter.Pull iterator that was made on another
// goroutine.
func Pinned(policy affinity.Policy) Option { return Option{policy: &policy} }

// New returns a pool. It fails if the size is out of range, or if the pool is
// to be pinned and the OS cannot or will not do so.
func New(opts ...Option) (*Pool, error) {
	var all Option
	for _, o := range opts {
		if o.sized {
			all.workers, all.sized = o.workers, true
		}
		if o.policy != nil {
			all.policy = o.policy
		}
	}
	if all.sized && (all.workers < 1 || all.workers > MaxWorkers) {
		return nil, fmt.Errorf("pool: Workers is %d; it must be from 1 to %d", all.workers, MaxWorkers)
	}
	p, err := sched.New(all.workers, all.policy)
	return (*Pool)(p), err
}

// Size returns the most participants that the pool can give a loop. It never
// changes, and every worker id is below it.
func (p *Pool) Size() int { return p.engine().Size() }

// Close ends the workers and undoes their binding. Later loops run on their
// callers, and later tasks and launches are refused, unless accepted work makes them and
// names no pool.
//
// It waits for the tasks and launches that can run, unless one of them is the
// caller. Those that wait for a promise or another pool still run, later. It does
// not wait for loops under way: their workers leave as they finish. Closing twice
// is harmless.
func (p *Pool) Close() { p.engine().Close() }

// Closed reports whether Close has been called.
func (p *Pool) Closed() bool { return p.engine().Closed() }

// Block calls fn, which may block for long. If the caller is a task, another worker
// takes its place until fn returns. A task that waits for another by way of a channel or a
// lock needs this, or such tasks could fill the pool.
func Block(fn func()) { sched.Block(fn) }

// Priority orders the tasks and streams that are ready. It never interrupts one.
type Priority = sched.Priority

// The priorities. Regular is the default.
const (
	Low     Priority = sched.Low
	Regular Priority = sched.Regular
	High    Priority = sched.High
)

// Panic carries a panic out of the goroutine that raised it. Loops panic with a
// *Panic, whichever participant failed; tasks and launches return it as an error.
//
// Its field Value is what was passed to panic, and its field Stack is the stack of
// the goroutine that panicked. Its method Error returns both, and Unwrap returns the
// value if that is an error.
type Panic = sched.Panic

// ErrGoexit is the Value of a [Panic] that stands for runtime.Goexit.
var ErrGoexit = sched.ErrGoexit
