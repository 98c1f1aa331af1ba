package sched

import (
	"errors"
	"fmt"
	"log"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/spindle/spindle/internal/host"
)

// ErrGoexit is the Value of a Panic that stands for runtime.Goexit.
var ErrGoexit = errors.New("runtime.Goexit was called")

// Panic carries a panic out of the goroutine that raised it.
type Panic struct {
	Value any    // What was passed to panic.
	Stack []byte // The stack of the goroutine that panicked.

	blank bool // recover gave nil, as it does for Goexit and, under GODEBUG=panicnil=1, for panic(nil).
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

func raise(p *Panic) {
	if p.blank {
		runtime.Goexit()
	}
	panic(p)
}

// Catch calls fn, and sets *failure, which must be nil, if that does not return. After
// a panic, Catch returns. After runtime.Goexit it cannot, but deferred calls see *failure.
func Catch(fn func(), failure **Panic) {
	if catch(fn, failure) {
		(*failure).Value, (*failure).blank = nil, false // Goexit would not have come back here.
	}
}

func catch(fn func(), failure **Panic) (blank bool) {
	returned := false
	defer func() {
		if !returned {
			value := recover()
			*failure, blank = capture(value), value == nil
		}
	}()
	fn()
	returned = true
	return false
}

func capture(value any) *Panic {
	if nested, ok := value.(*Panic); ok && nested != nil {
		return nested
	}
	if value == nil {
		return &Panic{Value: ErrGoexit, Stack: debug.Stack(), blank: true}
	}
	return &Panic{Value: value, Stack: debug.Stack()}
}

// IsPanic reports whether err comes from a panic or from runtime.Goexit.
func IsPanic(err error) bool {
	var p *Panic
	return errors.As(err, &p)
}

// LogUnheard logs a panic of asynchronous work after a second, unless heard then reports true.
func LogUnheard(err error, heard func() bool) {
	host.AfterFunc(time.Second, func() {
		if !heard() {
			log.Printf("spindle: nobody has waited for work that panicked: %v", err)
		}
	})
}
