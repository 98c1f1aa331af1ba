// Package link lets streams do what users cannot with the futures of package task, which
// sets its variables.
package link

import (
	"context"

	"github.com/spindle/spindle/internal/sched"
)

// Future is a *task.Future.
type Future interface{ Done() bool }

// Backer is the work that will resolve a promise.
type Backer interface {
	// Await waits for that work, and runs it if it can.
	Await(ctx context.Context) error
	// Raise gives it at least that priority.
	Raise(priority sched.Priority)
	// Blocker returns the future that it is stalled at, or nil.
	Blocker() Future
}

var (
	// Back tells a promise of its backer.
	Back func(promise Future, backer Backer)
	// Err is the error of a future that is done. Reading it this way delivers no panic.
	Err func(f Future) error
	// Raise is that of a Backer, for any future.
	Raise func(f Future, priority sched.Priority)
	// Stuck reports whether a future is behind a promise that only a user can resolve.
	Stuck func(f Future) bool
)
