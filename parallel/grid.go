package parallel

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
)

const (
	maxDims = 3
	// rowsPerWorker is how many whole rows each worker needs for them to balance,
	// to within 3%. With fewer, rows are cut too.
	rowsPerWorker = 16
)

// axis is a range cut into count chunks of step iterations. The last chunk ends
// at length, so it may be shorter or longer.
type axis struct {
	Range
	length, step, count int
}

// set compares field by field: copying a whole axis about stalls for 10 ns.
func (a *axis) set(r Range, length, step, count int) {
	if a.Range != r || a.step != step || a.count != count {
		*a = axis{r, length, step, count}
	}
}

// cutAtLeast makes chunks of at least size iterations, aligned as asked.
func (a *axis) cutAtLeast(r Range, length, size, align int) {
	step, count := 1, length
	if size > 1 || align > 1 {
		step, count = length, 1
		if aligned := ceilDiv(max(size, 1), align); aligned <= (length-1)/align {
			step = aligned * align
			if count = length / step; length-count*step >= max(size, 1) {
				count++
			}
		}
	}
	a.set(r, length, step, count)
}

// cutExactly makes chunks of size iterations, of which the last may have fewer.
func (a *axis) cutExactly(r Range, length, size int) { a.set(r, length, size, ceilDiv(length, size)) }

func ceilDiv(a, b int) int { return (a-1)/b + 1 }

// bounds returns the iterations, counted from 0, of the chunks from lo to hi.
func (a *axis) bounds(lo, hi int) (from, to int) {
	if hi == a.count {
		return lo * a.step, a.length
	}
	return lo * a.step, hi * a.step
}

// piece returns the indices of the chunks from lo to hi.
func (a *axis) piece(lo, hi int) Range {
	stop := a.Stop // One step past the last index may overflow.
	if hi < a.count {
		stop = a.Start + hi*a.step*a.Inc
	}
	return Range{Start: a.Start + lo*a.step*a.Inc, Stop: stop, Inc: a.Inc}
}

// grid numbers the chunks of up to three axes in row-major order. Those numbers
// are the units that the splitter hands out. A 1D loop uses z alone.
type grid struct {
	z     axis
	tiled bool
	x, y  axis
}

// line lays out a non-empty 1D loop.
func (g *grid) line(r Range, length int, s *settings) (units int) {
	update(&g.tiled, s.tiled)
	if s.tiled {
		g.z.cutExactly(r, length, s.tile[0])
	} else {
		g.z.cutAtLeast(r, length, s.grain, s.align)
	}
	return g.z.count
}

// volume returns the lengths of the ranges and their product. The last dims are the user's.
func volume(ranges *[maxDims]Range, dims uint8) (lengths [maxDims]int, cells int) {
	for i := range ranges {
		lengths[i] = ranges[i].Len()
	}
	if min(lengths[0], lengths[1], lengths[2]) == 0 {
		return lengths, 0
	}
	over, plane := bits.Mul(uint(lengths[1]), uint(lengths[2]))
	overAgain, all := bits.Mul(uint(lengths[0]), plane)
	if over|overAgain != 0 || all > math.MaxInt {
		panic(fmt.Sprintf("parallel: the ranges' lengths %v multiply to more than an int can count", slices.Clone(lengths[maxDims-dims:])))
	}
	return lengths, int(all)
}

// space lays out a non-empty 3D loop.
func (g *grid) space(r *[maxDims]Range, n [maxDims]int, s *settings) (units int) {
	update(&g.tiled, s.tiled)
	if s.tiled {
		g.x.cutExactly(r[0], n[0], s.tile[0])
		g.y.cutExactly(r[1], n[1], s.tile[1])
		g.z.cutExactly(r[2], n[2], s.tile[2])
	} else {
		rows, planes, cells := 1, 1, s.grain
		if s.grain > n[2] {
			rows, planes = ceilDiv(s.grain, n[2]), ceilDiv(s.grain, n[1]*n[2])
		}
		if n[0]*n[1] >= rowsPerWorker*s.pool.Size() {
			cells = n[2]
		}
		g.x.cutAtLeast(r[0], n[0], planes, 1)
		g.y.cutAtLeast(r[1], n[1], rows, 1)
		g.z.cutAtLeast(r[2], n[2], cells, s.align)
	}
	return g.x.count * g.y.count * g.z.count
}

// cursor walks a run of units in boxes: at most five, unless each is a tile.
type cursor struct{ i, j, k, left int }

func (g *grid) cursor(lo, hi int) cursor {
	row := lo / g.z.count
	return cursor{row / g.y.count, row % g.y.count, lo % g.z.count, hi - lo}
}

// next returns the largest box that starts at the cursor, and moves past it.
func (g *grid) next(c *cursor) (x, y, z Range) {
	row, plane := g.z.count, g.y.count*g.z.count
	planes, rows, cells := 1, 1, 1
	switch {
	case g.tiled:
	case c.k > 0 || c.left < row:
		cells = min(row-c.k, c.left)
	case c.j > 0 || c.left < plane:
		rows, cells = min(g.y.count-c.j, c.left/row), row
	default:
		planes, rows, cells = c.left/plane, g.y.count, row
	}
	x, y, z = g.x.piece(c.i, c.i+planes), g.y.piece(c.j, c.j+rows), g.z.piece(c.k, c.k+cells)
	c.left -= planes * rows * cells
	if c.k += cells; c.k == row {
		if c.k, c.j = 0, c.j+rows; c.j == g.y.count {
			c.j, c.i = 0, c.i+planes
		}
	}
	return x, y, z
}

// stride is the units of a 1D loop that go into one call of the body.
func (g *grid) stride(lo, hi int) int {
	if g.tiled {
		return 1
	}
	return hi - lo
}
