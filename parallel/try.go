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
// are cut to take at most about 50 µs, or one iteration. A nil result means that
// every index was done.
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

type tryKernel struct {
	ctx    context.Context
	body   func(worker int, x Range) error
	failed atomic.Bool // Whoever sets it writes err.
	err    error
}

var tryKernels = sync.Pool{New: func() any { return new(tryKernel) }}

func (k *tryKernel) run(l *loop, worker, lo, hi int) {
	for n := l.stride(lo, hi); lo < hi && !l.stopped.Load(); lo += n {
		err := k.ctx.Err()
		if err == nil {
			err = k.body(worker, l.z.piece(lo, lo+n))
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
