package parallel

import "github.com/spindle/spindle/callable"

const (
	maxDims = 3
	// rowsPerWorker is how many whole rows each worker needs for them to balance,
	// to within 3%. With fewer, rows are cut too.
	rowsPerWorker = 16
)

// axis is length iterations in count chunks of step each. The last chunk ends at
// length, so it may be shorter or longer.
type axis struct{ length, step, count int }

// cutAtLeast makes chunks of at least size iterations, aligned as asked.
func cutAtLeast(length, size, align int) axis {
	if size <= 1 && align == 1 {
		return axis{length, 1, length}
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

func ceilDiv(a, b int) int { return (a-1)/b + 1 }

// start is the first iteration of a chunk, or the end of the last.
func (a *axis) start(chunk int) int {
	if chunk == a.count {
		return a.length
	}
	return chunk * a.step
}

func (a *axis) slice(r Range, chunk int) Range { return r.Slice(a.start(chunk), a.start(chunk+1)) }

// grid groups a loop's units into chunks along up to three axes, and numbers those
// in row-major order. A loop with fewer axes uses the last ones.
type grid struct {
	x, y, z axis
	tiled   bool
	loop    runner
}

// runner is a callable.Loop whose length is known.
type runner interface{ Run(worker, lo, hi int) }

// newGrid lays out a non-empty loop of the given shape.
func newGrid(loop runner, n [maxDims]int, s *settings) grid {
	if s.tiled {
		return grid{cutExactly(n[0], s.tile[0]), cutExactly(n[1], s.tile[1]), cutExactly(n[2], s.tile[2]), true, loop}
	}
	rows, planes, cells := 1, 1, s.grain
	if s.grain > n[2] {
		rows, planes = ceilDiv(s.grain, n[2]), ceilDiv(s.grain, n[1]*n[2])
	}
	z := axis{n[2], n[2], 1}
	if n[0]*n[1] < rowsPerWorker*min(s.Pool.Width(), s.Width) {
		z = cutAtLeast(n[2], cells, s.align)
	}
	return grid{cutAtLeast(n[0], planes, 1), cutAtLeast(n[1], rows, 1), z, false, loop}
}

func (g *grid) chunks() int { return g.x.count * g.y.count * g.z.count }

func (g *grid) locate(chunk int) (i, j, k int) {
	row := chunk / g.z.count
	return row / g.y.count, row % g.y.count, chunk % g.z.count
}

// Run runs some chunks. Unless they are tiles, their cells are contiguous.
func (g *grid) Run(worker, lo, hi int) {
	if !g.tiled {
		g.loop.Run(worker, g.firstCell(lo), g.firstCell(hi))
		return
	}
	for i, j, k := g.locate(lo); lo < hi; lo++ {
		switch c := g.loop.(type) {
		case *callable.Loop2D:
			c.Body(worker, g.y.slice(c.X, j), g.z.slice(c.Y, k))
		case *callable.Loop3D:
			c.Body(worker, g.x.slice(c.X, i), g.y.slice(c.Y, j), g.z.slice(c.Z, k))
		default:
			c.Run(worker, g.z.start(k), g.z.start(k+1))
		}
		if k++; k == g.z.count {
			if k, j = 0, j+1; j == g.y.count {
				j, i = 0, i+1
			}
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
	i, j, k := g.locate(chunk)
	return (g.x.start(i)*g.y.length+j*g.y.step)*g.z.length + k*g.z.step
}
