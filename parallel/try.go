package parallel

import (
	"cmp"
	"context"
	"math"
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
// taken about 4 µs, or to a sixteenth of the range if that is less. They are longer
// only for a body with a costly set-up. A piece is never interrupted, so a body whose indices
// can turn a thousand times as costly should check ctx.Err for each. The workers' share of the
// call runs under the pprof labels of ctx.
func Try(ctx context.Context, x Range, body func(worker int, x Range) error, opts ...Option) error {
	mustHave(body != nil, "body")
	a := attempts.Get().(*attempt)
	a.x, a.bodies.line = x, body
	n := x.Len()
	return a.try(ctx, nil, cost.Code(body), opts, 1, n, 1, 1, n)
}

// Try2D is [For2D] for a body that can fail, as [Try] describes. It cuts rows too, so
// that it can stop within a long one.
func Try2D(ctx context.Context, x, y Range, body func(worker int, x, y Range) error, opts ...Option) error {
	mustHave(body != nil, "body")
	a := attempts.Get().(*attempt)
	a.plane.X, a.plane.Y, a.bodies.plane = x, y, body
	return a.try(ctx, &a.plane, cost.Code(body), opts, 2, a.plane.Len(), 1, x.Len(), y.Len())
}

// Try3D is [Try2D] for boxes that cover x × y × z.
func Try3D(ctx context.Context, x, y, z Range, body func(worker int, x, y, z Range) error, opts ...Option) error {
	mustHave(body != nil, "body")
	a := attempts.Get().(*attempt)
	a.space.X, a.space.Y, a.space.Z, a.bodies.space = x, y, z, body
	return a.try(ctx, &a.space, cost.Code(body), opts, 3, a.space.Len(), x.Len(), y.Len(), z.Len())
}

// attempt is one call of Try, Try2D or Try3D.
type attempt struct {
	trial
	_      host.Pad
	record // Its forms call the bodies of the trial.
}

// trial is the part of an attempt that is cleared after each call.
type trial struct {
	ctx    context.Context
	x      Range // Of Try, which needs no form.
	bodies struct {
		line  func(worker int, x Range) error
		plane func(worker int, x, y Range) error
		space func(worker int, x, y, z Range) error
	}
	failed     atomic.Bool // Whoever sets it writes err.
	deadline   time.Time
	labelledBy host.GoroutineID // The caller, if ctx has labels.
	err        error
}

var attempts = sync.Pool{New: func() any {
	a := new(attempt)
	a.plane.Body = func(worker int, x, y Range) {
		if !a.failed.Load() { // A piece may be several rectangles.
			a.note(a.bodies.plane(worker, x, y))
		}
	}
	a.space.Body = func(worker int, x, y, z Range) {
		if !a.failed.Load() {
			a.note(a.bodies.space(worker, x, y, z))
		}
	}
	return a
}}

func (t *trial) note(err error) {
	if err != nil && !t.failed.Swap(true) {
		t.err = err
	}
}

// try runs loop, which is one of the attempt's forms or nil for a line, and gives the attempt back.
func (a *attempt) try(ctx context.Context, loop runner, code uintptr, opts []Option, dims uint8, cells, nx, ny, nz int) error {
	mustHave(ctx != nil, "ctx")
	s := settings{cutsRows: true}
	s.apply(opts, dims)
	if cells > 0 {
		a.ctx = ctx
		a.deadline, _ = ctx.Deadline()
		pprof.ForLabels(ctx, func(string, string) bool {
			a.labelledBy = host.Goroutine()
			return false
		})
		a.grid.layOut(loop, nx, ny, nz, &s)
		s.run(a, code, a.grid.chunks(), cells)
	}
	err := a.err
	a.trial = trial{}
	attempts.Put(a)
	return err
}

// Run cuts a piece into parts that are short enough to stop between.
func (a *attempt) Run(worker, lo, hi int) {
	if a.labelledBy != 0 && a.labelledBy != host.Goroutine() {
		pprof.SetGoroutineLabels(a.ctx)
		defer pprof.SetGoroutineLabels(context.Background())
	}
	returned := false
	defer func() {
		if !returned { // A panic stops the others' parts too.
			a.failed.Store(true)
		}
	}()
	a.runParts(worker, lo, hi)
	returned = true
}

func (a *attempt) runParts(worker, lo, hi int) {
	var cutter cost.Cutter
	var lookedAt, left time.Duration
	for began := host.Now(); ; {
		if cutter.Pieces == 0 || host.Due(lookedAt, cost.BriefSpin, began) {
			left, lookedAt = a.timeLeft(), began
		}
		stretch, piece := cutter.Prompt(hi-lo, a.grid.chunks(), left)
		if a.grid.tiled {
			piece = 1
		}
		if !a.deadline.IsZero() { // Its timer may be late, so only the clock can tell.
			stretch = min(stretch, piece)
		}
		end := a.grid.roundToRow(lo, lo+stretch, hi)
		if left <= 0 {
			a.note(cmp.Or(a.ctx.Err(), context.DeadlineExceeded))
		}
		if !a.runStretch(worker, lo, end, piece) || end == hi {
			return
		}
		now := host.Now()
		cutter.Observe(end-lo, host.Elapsed(began, now))
		lo, began = end, now
	}
}

// runStretch runs chunks in pieces of up to that size, and reports false if it has had to stop.
func (a *attempt) runStretch(worker, lo, hi, piece int) bool {
	for g := &a.grid; lo < hi; {
		if a.note(a.ctx.Err()); a.failed.Load() {
			return false
		}
		next := lo + min(piece, hi-lo)
		if line := a.bodies.line; line != nil {
			a.note(line(worker, a.x.Slice(g.z.start(lo), g.z.start(next))))
		} else {
			next = g.roundToRow(lo, next, hi)
			g.Run(worker, lo, next)
		}
		lo = next
	}
	return true
}

// timeLeft reads the deadline itself, since the context's timer is late when every P is busy.
func (t *trial) timeLeft() time.Duration {
	if t.deadline.IsZero() {
		return math.MaxInt64
	}
	return time.Until(t.deadline)
}
