package task

import (
	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/fork"
	"github.com/spindle/spindle/internal/sched"
	"github.com/spindle/spindle/internal/split"
)

// Stack holds the calls that one participant of [Recurse] has forked and not yet joined.
// Only the goroutine that it was given to may use it. It has two methods:
//
//	func (s *Stack[A, R]) Fork(arg A)
//	func (s *Stack[A, R]) Join() R
//
// Fork notes a call of the recursion's function, which an idle worker may take. The function
// must join each of its forks before it returns. Join returns the result of the latest fork
// that has not been joined. It makes the call itself, unless another worker has taken it.
type Stack[A, R any] = fork.Stack[A, R]

// Recurse returns fn(s, arg), where fn may make its own calls in parallel with the methods
// Fork and Join of the [Stack]. The caller works, and never waits for a worker that has not
// started. A panic stops the other calls at their next join, and reaches the caller as a
// [*pool.Panic] once they have ended.
func Recurse[A, R any](fn func(s *Stack[A, R], arg A) R, arg A, settings ...Setting) R {
	mustHaveFunc(fn != nil)
	all := combine(settings, false)
	call := split.Call{
		Pool: all.pool, Counts: all.pool.Counts(), Named: all.named, Scope: sched.Inside(),
		Code: cost.Code(fn), Kind: cost.Items, Iterations: 1, Width: sched.MaxWorkers,
	}
	return fork.Run(&call, fn, arg)
}
