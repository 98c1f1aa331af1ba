// Package affinity finds the CPUs that a process may use, chooses among them,
// and binds threads to them. Binding works on Linux and Windows; elsewhere
// [Allowed] returns an error that wraps [errors.ErrUnsupported].
package affinity

import "runtime"

// CPU describes one logical CPU.
type CPU struct {
	ID    int  // The OS's number. On Windows, 64 × group + number in the group.
	Core  int  // The lowest ID on the same core: SMT siblings share it.
	Cache int  // The lowest ID with the same last-level cache, or 0 if the OS does not say.
	Node  int  // The NUMA node.
	Slow  bool // An efficiency core, on a machine that has faster ones.
}

// Allowed returns the CPUs that the process may run on, by rising ID.
func Allowed() ([]CPU, error) { return allowed() }

// Current returns the ID of the CPU that the caller is on, or -1 if the OS does
// not say. Unless the caller is bound, the answer may be out of date at once.
func Current() int { return current() }

// Run calls fn on another goroutine, whose thread is bound to the CPU meanwhile,
// and returns once that is undone. If binding fails, fn runs unbound and gets the
// error. The main thread, whose mask stands for the whole process, is never bound.
func Run(cpu int, fn func(error)) {
	done := make(chan struct{})
	go runBound(cpu, fn, nil, done)
	<-done
}

func runBound(cpu int, fn func(error), locked, done chan<- struct{}) {
	runtime.LockOSThread()
	if locked != nil {
		close(locked)
	}
	if onMainThread() {
		// While this goroutine holds the main thread, the next cannot land on it.
		next := make(chan struct{})
		go runBound(cpu, fn, next, done)
		<-next
		runtime.UnlockOSThread()
		return
	}
	defer close(done)
	restore, err := bind(cpu)
	defer func() {
		// A thread that keeps its narrow mask stays locked, so Go discards it.
		if err != nil || restore() == nil {
			runtime.UnlockOSThread()
		}
	}()
	fn(err)
}
