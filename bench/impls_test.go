package bench

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/alitto/pond/v2"
	gomlx "github.com/gomlx/compute/spindlebench"
	"github.com/panjf2000/ants/v2"
	"github.com/sourcegraph/conc"
	"golang.org/x/sync/errgroup"

	"github.com/spindle/spindle/affinity"
	"github.com/spindle/spindle/bench/internal/split"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/pool"
)

// forFunc runs body over pieces of [0, n).
type forFunc func(n int, body func(lo, hi int))

type impl struct {
	name  string
	start func(tb testing.TB) forFunc
}

func width() int { return runtime.GOMAXPROCS(0) }

var (
	serial = impl{"serial", func(testing.TB) forFunc {
		return func(n int, body func(lo, hi int)) { body(0, n) }
	}}
	spindle = spindleWith("spindle")
	pinned  = spindleWith("spindle-pinned", pool.Pinned(affinity.Spread))
	// goroutines is only a name, for benchmarks that start their own.
	goroutines     = goroutineForms[0]
	goroutineForms = inBothForms("goroutines", func(_ testing.TB, form split.Form) forFunc {
		return form.Goroutines(width())
	})
	// GoMLX is given both an even split, best for even work, and small chunks.
	gomlxEven = gomlxWith("gomlx", 1)
	gomlxFine = gomlxWith("gomlx-fine", 16)

	basicImpls = slices.Concat([]impl{serial, spindle, pinned}, goroutineForms)
	mainImpls  = slices.Concat(basicImpls, []impl{gomlxEven, gomlxFine})
	allImpls   = slices.Concat(mainImpls,
		inBothForms("errgroup", func(_ testing.TB, form split.Form) forFunc {
			parts := width()
			return func(n int, body func(lo, hi int)) {
				var g errgroup.Group
				form.Start(n, parts, body, func(lo, hi int) { g.Go(func() error { body(lo, hi); return nil }) })
				_ = g.Wait()
			}
		}),
		inBothForms("conc", func(_ testing.TB, form split.Form) forFunc {
			parts := width()
			return func(n int, body func(lo, hi int)) {
				var g conc.WaitGroup
				form.Start(n, parts, body, func(lo, hi int) { g.Go(func() { body(lo, hi) }) })
				g.Wait()
			}
		}),
		inBothForms("ants", func(tb testing.TB, form split.Form) forFunc {
			p := newAnts(tb)
			return form.Through(width(), func(part func()) { _ = p.Submit(part) })
		}),
		inBothForms("pond", func(tb testing.TB, form split.Form) forFunc {
			p := pond.NewPool(width())
			tb.Cleanup(p.StopAndWait)
			return form.Through(width(), func(part func()) { _ = p.Go(part) })
		}),
	)
)

// inBothForms returns a rival as NAME and as NAME-wait. Command figures shows the better.
func inBothForms(name string, start func(testing.TB, split.Form) forFunc) (impls []impl) {
	for _, form := range split.Forms {
		impls = append(impls, impl{form.Name(name), func(tb testing.TB) forFunc { return start(tb, form) }})
	}
	return impls
}

func newAnts(tb testing.TB) *ants.Pool {
	p, err := ants.NewPool(width(), ants.WithPreAlloc(true), ants.WithDisablePurge(true))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(p.Release)
	return p
}

func gomlxWith(name string, chunksEach int) impl {
	return impl{name, func(tb testing.TB) forFunc {
		s := gomlx.New()
		tb.Cleanup(s.Close)
		tb.Cleanup(s.EnterExecution())
		parts := chunksEach * width()
		return func(n int, body func(lo, hi int)) { s.ParallelizeChunks(n, max(n/parts, 1), body) }
	}}
}

// spindleWith makes a fresh pool the default, so that calls need no options.
func spindleWith(name string, opts ...pool.Option) impl {
	return impl{name, func(tb testing.TB) forFunc {
		p, err := pool.New(opts...)
		if err != nil {
			tb.Skip(err)
		}
		pool.SetDefault(p)
		tb.Cleanup(p.Close)
		return func(n int, body func(lo, hi int)) { parallel.For(n, body) }
	}}
}

// compare runs a benchmark once for each implementation.
func compare(b *testing.B, name string, impls []impl, run func(b *testing.B, loop forFunc)) {
	for _, im := range impls {
		variant(b, name, im, run)
	}
}

func variant(b *testing.B, name string, im impl, run func(b *testing.B, loop forFunc)) {
	b.Run(name+"/impl="+im.name, func(b *testing.B) { run(b, im.start(b)) })
}

// warmUp is how long every implementation, the native ones too, runs untimed.
// Otherwise the first after serial code alone would pay for rousing the other cores.
const warmUp = 15 * time.Millisecond

// steadily times fn back to back.
func steadily(b *testing.B, fn func()) {
	for began := time.Now(); time.Since(began) < warmUp; {
		fn()
	}
	b.ReportAllocs()
	for b.Loop() {
		fn()
	}
}

// lazily makes an input on first use, so that benchmarks left out cost nothing.
func lazily(b *testing.B, name string, im impl, prepare func() func()) {
	variant(b, name, im, func(b *testing.B, _ forFunc) { steadily(b, prepare()) })
}

func repeat(b *testing.B, name string, im impl, fn func()) {
	lazily(b, name, im, func() func() { return fn })
}

// as is im under another name.
func (im impl) as(name string) impl { return impl{name, im.start} }
