package split

import (
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
)

// Expose makes every loop run on two goroutines at least, since the race detector
// cannot see a race between pieces that one goroutine ran. The library's own tests
// turn it off, to check the paths that users get without the detector.
var Expose = host.Race

func exposing() bool { return host.Race && Expose }

// exposedUnits are set aside for the ids 0 and 1, who run them before they synchronise with anybody.
const exposedUnits = 2

// witness takes the id 1 if no worker does. The detector sees it start with the loop,
// but not what it waits for, so the caller need never wait for a worker to show up.
type witness struct {
	loop    *loop
	needed  chan bool
	ended   chan *sched.Panic
	started bool
}

func (w *witness) begin() {
	l := w.loop
	w.needed, w.ended = make(chan bool, 1), make(chan *sched.Panic, 1)
	l.shares[0].owned.Store(true)
	l.shares[1].owned.Store(true)
	go func() {
		var failure *sched.Panic
		defer func() { w.ended <- failure }()
		var needed bool
		if host.Unordered(func() { needed = <-w.needed }); needed {
			l.pool.AsWorker(l.scope, func() { sched.Catch(func() { l.participate(1, exposed) }, &failure) })
		}
	}()
	if l.homes == 1 {
		w.decide(true)
	}
}

func (w *witness) decide(needed bool) {
	if !w.started {
		w.started = true
		host.Unordered(func() { w.needed <- needed })
	}
}

// Run is that of the loop, except for the first two shares.
func (w *witness) Run(worker, lo, hi int) {
	for ; lo < min(hi, exposedUnits); lo++ {
		if lo == worker {
			w.loop.participate(lo, exposed)
		} else {
			w.decide(true)
		}
	}
	w.loop.Run(worker, lo, hi)
}

// end waits for the witness, and returns its panic, if any.
func (w *witness) end() (failure *sched.Panic) {
	w.decide(false)
	sched.Block(func() { failure = <-w.ended })
	return failure
}
