package parallel

import (
	"reflect"
	"sync"

	"github.com/spindle/spindle/callable"
	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
)

// Range is the indices Start, Start+Inc, … up to but excluding Stop. A negative Inc
// counts down. Its method Len counts them, All yields them for a range statement,
// and Slice returns some of them. Go does not inline one range over All inside another, so
// write an inner loop with Start, Stop and Inc. See [callable.Range].
type Range = callable.Range

// exportInlineBodies is never called. The compiler can inline a method of an aliased type in a package
// that imports only this one if it has done so here. Otherwise All allocates, and is ten times as slow.
//
//nolint:unused // See above.
func exportInlineBodies(x Range) (last int) {
	for i := range x.Slice(0, x.Len()).All() {
		last = i
	}
	return last
}

// N returns the range 0, 1, …, n-1, which is empty if n is not positive.
func N(n int) Range { return Range{Start: 0, Stop: n, Inc: 1} }

// For calls body on pieces [lo, hi) that together cover [0, n), and returns when all
// have ended. The number of pieces and their bounds vary from call to call. There
// are never more than 100 times as many as the pool has workers, unless [Tile] sets their size.
func For(n int, body func(lo, hi int), opts ...Option) {
	mustHave(body != nil, "body")
	var s settings
	if s.apply(opts, 1); s.ungrouped() && n > 0 {
		s.run(pieces(body), cost.Code(body), n, n)
	} else {
		s.runGrid(nil, pieces(body), cost.Code(body), n, 1, 1, n)
	}
}

// pieces needs no record, so a helper gets the body in the same cache line as its range.
type pieces func(lo, hi int)

func (body pieces) Run(_, lo, hi int) { body(lo, hi) }

// For1D is [For] for any range. The body also gets a worker id, which is below the
// pool's size and which no other running body of this call has. Use [Scratch] for storage by
// worker id, since a library cannot know which pool it runs on.
func For1D(x Range, body func(worker int, x Range), opts ...Option) {
	r := records.Get().(*record)
	r.line = callable.Loop1D{X: x, Body: body}
	r.run(&r.line, opts)
	r.line.Body = nil
	records.Put(r)
}

// For2D calls body on rectangles that together cover x × y, and that vary from call
// to call. The last axis, y, is taken to be the inner loop, and is cut only when x is
// too short to share.
func For2D(x, y Range, body func(worker int, x, y Range), opts ...Option) {
	r := records.Get().(*record)
	r.plane = callable.Loop2D{X: x, Y: y, Body: body}
	r.run(&r.plane, opts)
	r.plane.Body = nil
	records.Put(r)
}

// For3D is [For2D] for boxes that cover x × y × z. The last axis, z, is cut only when
// x × y is too small to share.
func For3D(x, y, z Range, body func(worker int, x, y, z Range), opts ...Option) {
	r := records.Get().(*record)
	r.space = callable.Loop3D{X: x, Y: y, Z: z, Body: body}
	r.run(&r.space, opts)
	r.space.Body = nil
	records.Put(r)
}

// Do calls body once for each id from 0 to n-1. The calls need not overlap, so
// they must not wait for each other.
func Do(n int, body func(id, n int), opts ...Option) {
	mustHave(body != nil, "body")
	var s settings
	s.apply(opts, 1)
	r := records.Get().(*record)
	r.do, s.Kind = callable.Do{N: n, Body: body}, cost.Items
	s.runLine(r, &r.do, cost.Code(body), n)
	r.do.Body = nil
	records.Put(r)
}

// record lends a call the memory for its callable and its grid.
type record struct {
	do    callable.Do
	line  callable.Loop1D
	plane callable.Loop2D
	space callable.Loop3D
	_     host.Pad
	grid  grid // Written only if it changes, which leaves it in the helpers' caches.
}

var records = sync.Pool{New: func() any { return new(record) }}

// Run calls c.Run on pieces that together cover its units, as [For1D] would, and
// returns when all have ended. It allocates nothing if c is a pointer that is reused.
//
// A pointer to one of the ready forms of package callable is run exactly as by the
// function for that form, so a reduction gets the same Result. For any other type,
// costs are learnt by type; give values that differ widely in cost a [Name] each.
func Run(c callable.Loop, opts ...Option) { (*record)(nil).run(c, opts) }

// run runs c, which is in r unless r is nil.
func (r *record) run(c callable.Loop, opts []Option) {
	var s settings
	switch c := c.(type) {
	case nil:
		mustHave(false, "the callable")
	case *callable.Loop1D:
		mustHave(c.Body != nil, "body")
		s.apply(opts, 1)
		s.runLine(r, c, cost.Code(c.Body), c.Len())
	case *callable.Do:
		Do(c.N, c.Body, opts...)
	case *callable.Loop2D:
		mustHave(c.Body != nil, "body")
		s.apply(opts, 2)
		s.runGrid(r, c, cost.Code(c.Body), c.Len(), 1, c.X.Len(), c.Y.Len())
	case *callable.Loop3D:
		mustHave(c.Body != nil, "body")
		s.apply(opts, 3)
		s.runGrid(r, c, cost.Code(c.Body), c.Len(), c.X.Len(), c.Y.Len(), c.Z.Len())
	case *callable.ReduceInt64:
		c.Result = ReduceInt64(c.X, c.Body, opts...)
	case *callable.ReduceFloat64:
		c.Result = ReduceFloat64(c.X, c.Body, opts...)
	default:
		s.apply(opts, 1)
		s.runLine(r, c, host.TypeCode(reflect.TypeOf(c)), c.Len())
	}
}

// ungrouped reports whether each iteration can be a unit.
func (s *settings) ungrouped() bool { return s.grain <= 1 && s.align == 1 && !s.tiled }

func (s *settings) runLine(r *record, loop runner, code uintptr, n int) {
	if !s.ungrouped() {
		s.runGrid(r, loop, code, n, 1, 1, n)
	} else if n > 0 {
		s.run(loop, code, n, n)
	}
}

func (s *settings) runGrid(r *record, loop runner, code uintptr, cells, nx, ny, nz int) {
	if cells <= 0 {
		return
	}
	if r == nil {
		r = records.Get().(*record)
		s.runGrid(r, loop, code, cells, nx, ny, nz)
		r.grid.loop, r.grid.plane, r.grid.space = nil, nil, nil
		records.Put(r)
		return
	}
	r.grid.layOut(loop, nx, ny, nz, s)
	s.run(&r.grid, code, r.grid.chunks(), cells)
}

func (s *settings) run(work runner, code uintptr, units, iterations int) {
	s.Code, s.Units, s.Iterations = code, units, iterations
	s.Run(work)
}
