package pool

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spindle/spindle/callable"
)

// ErrGoexit is the Value of a [Panic] that stands for runtime.Goexit.
var ErrGoexit = errors.New("runtime.Goexit was called")

// Panic carries a panic out of the goroutine that raised it. Loops panic with
// a *Panic, whichever participant failed; tasks and launches return it as an error.
type Panic struct {
	Value any    // What was passed to panic.
	Stack []byte // The stack of the goroutine that panicked.
}

// Error returns the value and the stack.
func (p *Panic) Error() string { return fmt.Sprintf("%v\n\n%s", p.Value, p.Stack) }

// Unwrap returns the value, if it is an error.
func (p *Panic) Unwrap() error {
	err, _ := p.Value.(error)
	return err
}

// Raise goes on with the panic or the Goexit on the calling goroutine. It does
// nothing if p is nil.
func (p *Panic) Raise() {
	if p != nil {
		p.raise()
	}
}

func (p *Panic) raise() {
	if p.Value == ErrGoexit { //nolint:errorlint // A panic that wraps it is still a panic.
		runtime.Goexit()
	}
	panic(p)
}

// Catch runs c, and sets *failure if it does not return. After a panic, Catch
// returns. After runtime.Goexit it cannot, but deferred calls see *failure.
func Catch(c callable.Callable, worker int, failure **Panic) {
	returned := false
	defer func() {
		if !returned {
			*failure = capture(recover())
		}
	}()
	c.Call(worker)
	returned = true
}

func capture(value any) *Panic {
	if nested, ok := value.(*Panic); ok {
		return nested
	}
	if value == nil {
		value = ErrGoexit
	}
	return &Panic{Value: value, Stack: debug.Stack()}
}
