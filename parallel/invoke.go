package parallel

import (
	"unsafe"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/fork"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
)

// Invoke calls each of fns once, perhaps at the same time, and returns when all have
// ended. They must not wait for each other. A function may call Invoke in turn, to any
// depth. That costs some tens of nanoseconds, so a recursion needs no cut-off.
//
// If some panic, the others still run, and Invoke then panics with a [*pool.Panic] for the
// first of them. It runs on the pool that the caller runs inside, or else on the default pool.
func Invoke(fns ...func()) {
	for _, fn := range fns {
		mustHave(fn != nil, "a function")
	}
	if len(fns) == 0 {
		return
	}
	if s := (*forks)(sched.Bound()); s != nil {
		sched.Deliver(forkAndJoin(s, fns))
		return
	}
	var s settings
	s.apply(nil, 0)
	s.Code, s.Kind, s.Iterations = cost.Code(fns[0]), cost.Items, len(fns)
	root, home := host.Borrow[invocation]()
	if root.start == nil {
		root.start = func() { Invoke(root.fns...) }
	}
	root.fns = append(root.fns[:0], fns...) // The copy keeps the caller's list off the heap.
	failure := fork.Run(&s.Call, callForked, root.start)
	clear(root.fns)
	home.Put(root)
	sched.Deliver(failure)
}

type forks = fork.Stack[func(), *sched.Panic]

// invocation is the outermost call of Invoke.
type invocation struct {
	fns   []func()
	start func()
}

func forkAndJoin(s *forks, fns []func()) (failure *sched.Panic) {
	for i := len(fns) - 1; i > 0; i-- {
		s.Fork(fns[i])
	}
	sched.Catch(fns[0], &failure)
	for range len(fns) - 1 {
		if next := s.Join(); failure == nil {
			failure = next
		} else {
			failure.StandFor(next)
		}
	}
	return failure
}

// callForked lets the calls of Invoke inside fn find the stack.
func callForked(s *forks, fn func()) (failure *sched.Panic) {
	if sched.Bound() == unsafe.Pointer(s) {
		sched.Catch(fn, &failure)
		return failure
	}
	defer sched.Bind(unsafe.Pointer(s)).End()
	return callForked(s, fn)
}
