package parallel

import (
	"github.com/spindle/spindle/callable"
	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
)

const maxDims = 3

// axis is length iterations in count chunks of step each. The last chunk ends at
// length, so it may be shorter or longer.
type axis struct{ length, step, count int }

// cutAtLeast makes chunks of at least size iterations, aligned as asked.
func cutAtLeast(length, size, align int) axis {
	if size <= 1 && align == 1 {
		return axis{length, 1, length}
	}
	if size >= length {
		return axis{length, length, 1}
	}
	aligned := ceilDiv(max(size, 1), align)
	if aligned > (length-1)/align {
		return axis{length, length, 1}
	}
	a := axis{length, aligned * align, length / (aligned * align)}
	if length-a.count*a.step >= max(size, 1) {
		a.count++
	}
	return a
}

// cutExactly makes chunks of size iterations, of which the last may have fewer.
func cutExactly(length, size int) axis { return axis{length, size, ceilDiv(length, size)} }

func ceilDiv(a, b int) int {
	if a <= b {
		return 1
	}
	return (a-1)/b + 1
}

// start is the first iteration of a chunk, or the end of the last.
func (a *axis) start(chunk int) int {
	if chunk == a.count {
		return a.length
	}
	return chunk * a.step
}

// slice is a chunk of r. Only the last can be ragged or overflow, and that ends where r does.
func (a *axis) slice(r Range, chunk int) Range {
	stride := a.step * r.Inc
	if r.Start += chunk * stride; chunk+1 < a.count {
		r.Stop = r.Start + stride
	}
	return r
}

// grid groups a loop's units into chunks along up to three axes, and numbers those
// in row-major order. A loop with fewer axes uses the last ones.
type grid struct {
	x, y, z axis
	tiled   bool
	loop    runner
	// The loop again if it is of one of these types, which tiles need.
	plane *callable.Loop2D
	space *callable.Loop3D
}

// runner is a callable.Loop whose length is known.
type runner interface{ Run(worker, lo, hi int) }

// layOut makes g the grid of a non-empty loop of the given shape.
func (g *grid) layOut(loop runner, nx, ny, nz int, s *settings) {
	plane, _ := loop.(*callable.Loop2D)
	space, _ := loop.(*callable.Loop3D)
	if plane == nil && space == nil && loop != nil || g.plane != plane || g.space != space || g.tiled != s.tiled {
		g.loop, g.plane, g.space, g.tiled = loop, plane, space, s.tiled
	}
	if s.tiled {
		s.Kind = cost.Items
		host.Update(&g.x, cutExactly(nx, s.tile[0]))
		host.Update(&g.y, cutExactly(ny, s.tile[1]))
		host.Update(&g.z, cutExactly(nz, s.tile[2]))
		return
	}
	rows, planes, cells := 1, 1, s.grain
	if s.grain > nz {
		rows, planes = ceilDiv(s.grain, nz), ceilDiv(s.grain, ny*nz)
	}
	if !s.cutsRows && nx*ny >= cost.RowsPerWorker*min(s.Pool.Width(), s.Width) {
		cells = nz
	}
	host.Update(&g.x, cutAtLeast(nx, planes, 1))
	host.Update(&g.y, cutAtLeast(ny, rows, 1))
	host.Update(&g.z, cutAtLeast(nz, cells, s.align))
}

func (g *grid) chunks() int { return g.x.count * g.y.count * g.z.count }

// roundToRow moves the end of some chunks back to that of a row, if they reach one and do
// not end at limit. The next ones then take fewer calls of the body.
func (g *grid) roundToRow(lo, hi, limit int) int {
	if hi > g.z.count && hi < limit {
		if whole := hi - hi%g.z.count; whole > lo {
			return whole
		}
	}
	return hi
}

// spot is where a chunk lies along each axis.
type spot struct{ i, j, k int }

func (g *grid) locate(chunk int) spot {
	if chunk < g.z.count {
		return spot{0, 0, chunk}
	}
	row := chunk / g.z.count
	k := chunk - row*g.z.count
	if row < g.y.count {
		return spot{0, row, k}
	}
	return spot{row / g.y.count, row % g.y.count, k}
}

// after is the spot of the next chunk.
func (g *grid) after(at spot) spot {
	switch {
	case at.k+1 < g.z.count:
		return spot{at.i, at.j, at.k + 1}
	case at.j+1 < g.y.count:
		return spot{at.i, at.j + 1, 0}
	}
	return spot{at.i + 1, 0, 0}
}

// Run runs some chunks. Unless they are tiles, their cells are contiguous.
func (g *grid) Run(worker, lo, hi int) {
	if !g.tiled {
		g.loop.Run(worker, g.firstCell(lo), g.firstCell(hi))
		return
	}
	for at := g.locate(lo); lo < hi; lo, at = lo+1, g.after(at) {
		if c := g.plane; c != nil {
			c.Body(worker, g.y.slice(c.X, at.j), g.z.slice(c.Y, at.k))
		} else if c := g.space; c != nil {
			c.Body(worker, g.x.slice(c.X, at.i), g.y.slice(c.Y, at.j), g.z.slice(c.Z, at.k))
		} else {
			g.loop.Run(worker, g.z.start(at.k), g.z.start(at.k+1))
		}
	}
}

func (g *grid) firstCell(chunk int) int {
	switch {
	case g.x.length*g.y.length == 1:
		return g.z.start(chunk)
	case g.z.count == 1 && g.x.step*g.y.step == 1:
		return chunk * g.z.length
	}
	at := g.locate(chunk)
	return (g.x.start(at.i)*g.y.length+at.j*g.y.step)*g.z.length + at.k*g.z.step
}
