package sched

import (
	"errors"
	"fmt"
	"log"
	"runtime"
	"runtime/debug"
	"time"

	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/host"
)

// ErrGoexit is the Value of a Panic that stands for runtime.Goexit.
var ErrGoexit = errors.New("runtime.Goexit was called")

// Panic carries a panic out of the goroutine that raised it.
type Panic struct {
	Value any    // What was passed to panic.
	Stack []byte // The stack of the goroutine that panicked.

	watch atomic.Pointer[watch] // nil once it is heard.
	blank bool                  // recover gave nil, as it does for Goexit and, under GODEBUG=panicnil=1, for panic(nil).
}

// Error returns the value and the stack.
func (p *Panic) Error() string { return fmt.Sprintf("%v\n\n%s", p.Value, p.Stack) }

// Unwrap returns the value, if it is an error.
func (p *Panic) Unwrap() error {
	err, _ := p.Value.(error)
	return err
}

// Raise goes on with a panic or a Goexit on the calling goroutine, unless p is nil.
func Raise(p *Panic) {
	if p != nil {
		raise(p)
	}
}

// Deliver is Raise for a panic that leaves the library.
func Deliver(p *Panic) {
	if p != nil {
		p.Heard()
		raise(p)
	}
}

func raise(p *Panic) {
	if p.blank {
		runtime.Goexit()
	}
	panic(p)
}

// Catch calls fn, and sets *failure, which must be nil, if that does not return. After
// a panic, Catch returns. After runtime.Goexit it cannot, but deferred calls see *failure.
func Catch(fn func(), failure **Panic) {
	if !catch(fn, failure) {
		*failure = (*failure).Recovered()
	}
}

// Guard calls fn, which runs a user's code outside any loop, so that its panics are like those of a body.
func Guard(fn func()) {
	var failure *Panic
	Catch(fn, &failure)
	Deliver(failure)
}

func catch(fn func(), failure **Panic) (returned bool) {
	defer func() {
		if !returned {
			*failure = Capture(recover())
		}
	}()
	fn()
	return true
}

// Recovered says that the function which captured p has returned, as it would not have after runtime.Goexit.
func (p *Panic) Recovered() *Panic {
	if p.blank {
		p.Value, p.blank = nil, false
		p.Watch()
	}
	return p
}

// Capture takes the result of recover, in a function that is not returning normally.
func Capture(value any) *Panic {
	if nested, ok := value.(*Panic); ok && nested != nil && !nested.blank {
		return nested.watched()
	}
	if value == nil {
		return &Panic{Value: ErrGoexit, Stack: debug.Stack(), blank: true}
	}
	return (&Panic{Value: value, Stack: debug.Stack()}).watched()
}

// PanicIn returns the panic or the runtime.Goexit that err comes from, or nil.
func PanicIn(err error) *Panic {
	p, _ := errors.AsType[*Panic](err)
	return p
}

// Heard says that a user has been given the panic. p may be nil.
func (p *Panic) Heard() {
	if p != nil {
		p.watch.Swap(nil).end()
	}
}

// StandFor says that another panic, which may be nil, is dropped in favour of this one. A
// runtime.Goexit stands for none, so the other is then logged.
func (p *Panic) StandFor(other *Panic) {
	if p != nil && p != other && !p.blank {
		other.Heard()
	}
}

// Watch has the panic logged unless it is Heard within a second. The work around it may never end.
func (p *Panic) Watch() {
	w := new(watch)
	stop := host.AfterFunc(time.Second, func() {
		if p.watch.Load() == w {
			log.Printf("spindle: a panic has reached nobody within a second: %v", p)
		}
	})
	if !host.InBubble() { // It is fatal to stop a bubble's timer from outside.
		w.stop = stop
	}
	p.watch.Swap(w).end()
}

// watch is a timer that would log a panic.
type watch struct{ stop func() bool }

// end keeps the timer from starting a goroutine, which a leak check might see. w may be nil.
func (w *watch) end() {
	if w != nil && w.stop != nil {
		w.stop()
	}
}

func (p *Panic) watched() *Panic {
	p.Watch()
	return p
}
