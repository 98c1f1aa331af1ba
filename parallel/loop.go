package parallel

import (
	"sync"

	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/cpu"
	"github.com/spindle/spindle/internal/meter"
	"github.com/spindle/spindle/pool"
)

// kernel runs the units from lo to hi. Each entry point is one kernel.
type kernel interface {
	run(l *loop, worker, lo, hi int)
}

// loop is the state of one call. Its records are reused. All participants read
// the first part, so that is written through update.
type loop struct {
	stopped atomic.Bool // No new piece may start.
	crew    pool.Crew
	width   int
	base    int // The unit at which this lap starts.
	meter   *meter.Meter
	name    string
	grid
	shares []atomic.Pointer[share] // By worker id, made on first use.

	_      cpu.Pad
	caller caller
}

// update writes only what has changed, which leaves the rest in workers' caches.
func update[T comparable](field *T, value T) {
	if *field != value {
		*field = value
	}
}

var loops = sync.Pool{New: func() any {
	l := new(loop)
	l.caller.loop, l.caller.clicker = l, meter.NewClicker()
	return l
}}

// newLoop returns a record for a call with the given options. See settings.apply.
func newLoop(opts []Option, tileDims uint8) (*loop, *settings) {
	l := loops.Get().(*loop)
	l.caller.apply(opts, tileDims)
	return l, &l.caller.settings
}

// free lets the record be reused, unless Goexit has cut run short and left it dirty.
func (l *loop) free() {
	if l.caller.kernel == nil {
		loops.Put(l)
	}
}

// run runs all the units of the grid. code identifies the body.
func (l *loop) run(k kernel, code uintptr, units, iterations int) {
	c := &l.caller
	c.kernel, c.code, c.units, c.iterations = k, code, units, iterations
	var failure *pool.Panic
	pool.Catch(c, 0, &failure)
	c.kernel = nil
	if l.stopped.Load() {
		l.stopped.Store(false)
	}
	failure.Raise()
}
