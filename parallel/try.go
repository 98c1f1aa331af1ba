package parallel

import (
	"context"
	"runtime/pprof"
	"sync"

	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/history"
)

// Try is [For1D] for a body that can fail. The first error, or the cancellation
// of ctx, stops new pieces, and is returned once running ones have ended. Pieces
// are cut to what is expected to take 50 µs, and to a sixteenth of the range at
// most. A nil result means that every index was done.
//
// The workers' share of the call runs under the pprof labels of ctx.
func Try(ctx context.Context, x Range, body func(worker int, x Range) error, opts ...Option) error {
	mustHave(ctx != nil, "ctx")
	mustHave(body != nil, "body")
	k := tryKernels.Get().(*tryKernel)
	k.ctx, k.body = ctx, body
	runLine(x, k, history.Code(body), opts)
	err := k.err
	*k = tryKernel{}
	tryKernels.Put(k)
	return err
}

// minChecks is how often the context is looked at even if the loop was cheap before.
const minChecks = 16

type tryKernel struct {
	ctx    context.Context
	body   func(worker int, x Range) error
	failed atomic.Bool // Whoever sets it writes err.
	err    error
}

var tryKernels = sync.Pool{New: func() any { return new(tryKernel) }}

func (k *tryKernel) run(l *loop, worker, lo, hi int) {
	for n := min(l.stride(lo, hi), ceilDiv(l.z.count, minChecks)); lo < hi && !l.stopped.Load(); lo += min(n, hi-lo) {
		err := k.ctx.Err()
		if err == nil {
			err = k.body(worker, l.z.piece(lo, lo+min(n, hi-lo)))
		}
		if err != nil {
			if !k.failed.Swap(true) {
				k.err = err
			}
			l.stopped.Store(true)
		}
	}
}

// label gives the calling worker the context's labels until unlabel is called.
func (k *tryKernel) label() (unlabel func()) {
	pprof.SetGoroutineLabels(k.ctx)
	return func() { pprof.SetGoroutineLabels(context.Background()) }
}
