package parallel

import (
	"github.com/spindle/spindle/callable"
	"github.com/spindle/spindle/internal/history"
)

// Range is the indices Start, Start+Inc, … up to but excluding Stop.
type Range = callable.Range

// N returns the range 0, 1, …, n-1, which is empty if n is not positive.
func N(n int) Range { return Range{Start: 0, Stop: n, Inc: 1} }

// For calls body on pieces [lo, hi) that together cover [0, n).
func For(n int, body func(lo, hi int), opts ...Option) {
	mustHave(body != nil, "body")
	runLine(N(n), forKernel(body), history.Code(body), opts)
}

type forKernel func(lo, hi int)

func (body forKernel) run(l *loop, _, lo, hi int) {
	for n := l.stride(lo, hi); lo < hi && !l.stopped.Load(); lo += n {
		body(l.z.bounds(lo, lo+n))
	}
}

// For1D calls body on pieces that together cover x.
func For1D(x Range, body func(worker int, x Range), opts ...Option) {
	mustHave(body != nil, "body")
	runLine(x, lineKernel(body), history.Code(body), opts)
}

type lineKernel func(worker int, x Range)

func (body lineKernel) run(l *loop, worker, lo, hi int) {
	for n := l.stride(lo, hi); lo < hi && !l.stopped.Load(); lo += n {
		body(worker, l.z.piece(lo, lo+n))
	}
}

// Do calls body once for each id from 0 to n-1. The calls need not overlap, so
// they must not wait for each other.
func Do(n int, body func(id, n int), opts ...Option) {
	mustHave(body != nil, "body")
	runLine(N(n), doKernel(body), history.Code(body), opts)
}

type doKernel func(id, n int)

func (body doKernel) run(l *loop, _, lo, hi int) {
	for id, end := l.z.bounds(lo, hi); id < end && !l.stopped.Load(); id++ {
		body(id, l.z.length)
	}
}

// For2D calls body on rectangles that together cover x × y. The last axis, y,
// is taken to be the inner loop, and is cut only when x is too short to share.
func For2D(x, y Range, body func(worker int, x, y Range), opts ...Option) {
	mustHave(body != nil, "body")
	runSpace(&[maxDims]Range{N(1), x, y}, 2, planeKernel(body), history.Code(body), opts)
}

type planeKernel func(worker int, x, y Range)

func (body planeKernel) run(l *loop, worker, lo, hi int) {
	for c := l.cursor(lo, hi); c.left > 0 && !l.stopped.Load(); {
		_, x, y := l.next(&c)
		body(worker, x, y)
	}
}

// For3D calls body on boxes that together cover x × y × z. The last axis, z, is
// taken to be the inner loop, and is cut only when x × y is too small to share.
func For3D(x, y, z Range, body func(worker int, x, y, z Range), opts ...Option) {
	mustHave(body != nil, "body")
	runSpace(&[maxDims]Range{x, y, z}, 3, spaceKernel(body), history.Code(body), opts)
}

type spaceKernel func(worker int, x, y, z Range)

func (body spaceKernel) run(l *loop, worker, lo, hi int) {
	for c := l.cursor(lo, hi); c.left > 0 && !l.stopped.Load(); {
		x, y, z := l.next(&c)
		body(worker, x, y, z)
	}
}

func runLine(x Range, k kernel, code uintptr, opts []Option) {
	l, s := newLoop(opts, 1)
	if n := x.Len(); n > 0 {
		l.run(k, code, l.line(x, n, s), n)
	}
	l.free()
}

func runSpace(ranges *[maxDims]Range, dims uint8, k kernel, code uintptr, opts []Option) {
	l, s := newLoop(opts, dims)
	if s.tiled && dims == 2 {
		s.tile = [maxDims]int{1, s.tile[0], s.tile[1]}
	}
	if lengths, cells := volume(ranges, dims); cells > 0 {
		l.run(k, code, l.space(ranges, lengths, s), cells)
	}
	l.free()
}
