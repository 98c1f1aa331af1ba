package parallel

import (
	"context"
	"runtime/pprof"
	"sync"
	"time"

	"github.com/spindle/spindle/internal/atomic"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
)

// Try is [For1D] for a body that can fail. The first error, or the end of ctx,
// stops new pieces, and is returned once running ones have ended. A nil result means
// that every index was done.
//
// Whatever earlier calls cost, pieces start at one index, and grow to what has just
// taken about 40 µs, or to a sixteenth of the range if that is less. They are longer
// only for a body with a costly set-up. The workers' share of the call runs under the
// pprof labels of ctx.
func Try(ctx context.Context, x Range, body func(worker int, x Range) error, opts ...Option) error {
	mustHave(ctx != nil, "ctx")
	mustHave(body != nil, "body")
	var s settings
	s.apply(opts, 1)
	n := x.Len()
	if n == 0 {
		return nil
	}
	a := attempts.Get().(*attempt)
	a.ctx, a.x, a.body, a.tiled = ctx, x, body, s.tiled
	if a.axis = cutAtLeast(n, s.grain, s.align); s.tiled {
		a.axis, s.Kind = cutExactly(n, s.tile[maxDims-1]), cost.Items
	}
	a.deadline, _ = ctx.Deadline()
	pprof.ForLabels(ctx, func(string, string) bool {
		a.labelledBy = host.Goroutine()
		return false
	})
	s.run(a, cost.Code(body), a.count, n)
	err := a.err
	*a = attempt{}
	attempts.Put(a)
	return err
}

// attempt is one call of Try.
type attempt struct {
	ctx  context.Context
	body func(worker int, x Range) error
	axis
	tiled      bool
	failed     atomic.Bool // Whoever sets it writes err.
	x          Range
	deadline   time.Time
	labelledBy host.GoroutineID // The caller, if ctx has labels.
	err        error
}

var attempts = sync.Pool{New: func() any { return new(attempt) }}

// Run cuts a piece into parts that are short enough to stop between.
func (a *attempt) Run(worker, lo, hi int) {
	if a.labelledBy != 0 && a.labelledBy != host.Goroutine() {
		pprof.SetGoroutineLabels(a.ctx)
		defer pprof.SetGoroutineLabels(context.Background())
	}
	var cutter cost.Cutter
	var lookedAt time.Duration
	for began := host.Now(); lo < hi && !a.failed.Load(); {
		n := 1
		if !a.tiled {
			n = cutter.Prompt(hi-lo, a.count)
		}
		err := a.ctx.Err()
		if err == nil && (cutter.Pieces == 0 || host.Due(lookedAt, cost.BriefSpin, began)) {
			err, lookedAt = a.overdue(), began
		}
		if err == nil {
			err = a.body(worker, a.x.Slice(a.start(lo), a.start(lo+n)))
		}
		if err != nil && !a.failed.Swap(true) {
			a.err = err
		}
		now := host.Now()
		cutter.Observe(n, host.Elapsed(began, now))
		lo, began = lo+n, now
	}
}

// overdue reads the deadline itself, since the context's timer is late when every P is busy.
func (a *attempt) overdue() error {
	if !a.deadline.IsZero() && time.Until(a.deadline) <= 0 {
		return context.DeadlineExceeded
	}
	return nil
}
