// Package callable says what a unit of work is: a [Range] of indices, a [Loop]
// that parallel.Run can split among workers, and a [Callable] that one slot of a
// pool runs whole.
//
// The six ready forms are both, and are what the functions of package parallel run.
// They are [Do], [Loop1D], [Loop2D], [Loop3D], [ReduceInt64] and [ReduceFloat64].
// Pass a pointer to one and reuse it, and running it allocates nothing.
package callable

import "sync"

// Loop is work that can be split. It has Len units, numbered from 0.
type Loop interface {
	// Len returns the number of units.
	Len() int
	// Run does the units from lo up to but excluding hi, of which there is at least
	// one. Several goroutines may call it at once, each with its own worker id.
	Run(worker, lo, hi int)
}

// Callable is work that one participant runs from start to end.
type Callable interface {
	// Call does the work. The id tells the participant from the others of its call.
	Call(worker int)
}

// Do is a job in N parts. As a [Callable] it is the part ID, and as a [Loop] all of them.
type Do struct {
	ID, N int
	Body  func(id, n int)
}

// Call runs the part ID.
func (c *Do) Call(worker int) { c.Run(worker, c.ID, c.ID+1) }

// Len returns the number of parts.
func (c *Do) Len() int { return max(c.N, 0) }

// Run calls Body for each of the given parts.
func (c *Do) Run(_, lo, hi int) {
	for body, n := c.Body, c.N; lo < hi; lo++ {
		body(lo, n)
	}
}

// Loop1D is a loop over X.
type Loop1D struct {
	X    Range
	Body func(worker int, x Range)
}

// Call runs Body, unless the range is empty.
func (c *Loop1D) Call(worker int) { whole(c, worker) }

// Len returns the number of indices.
func (c *Loop1D) Len() int { return c.X.Len() }

// Run calls Body on a slice of X.
func (c *Loop1D) Run(worker, lo, hi int) { c.Body(worker, c.X.Slice(lo, hi)) }

// Loop2D is a loop over X × Y. Its units are the cells, row by row.
type Loop2D struct {
	X, Y Range
	Body func(worker int, x, y Range)
}

// Call runs Body, unless a range is empty.
func (c *Loop2D) Call(worker int) { whole(c, worker) }

// Len returns the number of cells. It panics if that does not fit an int.
func (c *Loop2D) Len() int { return cells(c.X.Len(), c.Y.Len()) }

// Run calls Body on up to three rectangles that cover the given cells.
func (c *Loop2D) Run(worker, lo, hi int) {
	for row := c.Y.Len(); lo < hi; {
		i, j, rows, cols := firstBox(lo, hi, row)
		c.Body(worker, c.X.Slice(i, i+rows), c.Y.Slice(j, j+cols))
		lo += rows * cols
	}
}

// Loop3D is a loop over X × Y × Z. Its units are the cells, with Z varying fastest.
type Loop3D struct {
	X, Y, Z Range
	Body    func(worker int, x, y, z Range)
}

// Call runs Body, unless a range is empty.
func (c *Loop3D) Call(worker int) { whole(c, worker) }

// Len returns the number of cells. It panics if that does not fit an int.
func (c *Loop3D) Len() int { return cells(c.X.Len(), c.Y.Len(), c.Z.Len()) }

// Run calls Body on up to five boxes that cover the given cells.
func (c *Loop3D) Run(worker, lo, hi int) {
	for plane, row := c.Y.Len(), c.Z.Len(); lo < hi; {
		first, k, lines, cols := firstBox(lo, hi, row)
		i, j, planes, rows := firstBox(first, first+lines, plane)
		c.Body(worker, c.X.Slice(i, i+planes), c.Y.Slice(j, j+rows), c.Z.Slice(k, k+cols))
		lo += planes * rows * cols
	}
}

// Reduction is a loop over X that yields a number. Given to parallel.Run, it gets
// the Result that parallel.ReduceInt64 or parallel.ReduceFloat64 returns, bit for bit.
type Reduction[T int64 | float64] struct {
	X      Range
	Body   func(worker int, x Range) T
	Result T // 0 for an empty range.
}

// Call runs Body, unless the range is empty, and sets Result.
func (c *Reduction[T]) Call(worker int) {
	c.Result = 0
	whole(c, worker)
}

// Len returns the number of indices.
func (c *Reduction[T]) Len() int { return c.X.Len() }

var results sync.Mutex

// Run calls Body on a slice of X, and adds to Result in whatever order the calls end.
func (c *Reduction[T]) Run(worker, lo, hi int) {
	part := c.Body(worker, c.X.Slice(lo, hi))
	results.Lock()
	defer results.Unlock()
	c.Result += part
}

type (
	// ReduceInt64 is the int64 reduction.
	ReduceInt64 = Reduction[int64]
	// ReduceFloat64 is the float64 reduction.
	ReduceFloat64 = Reduction[float64]
)

func whole(c Loop, worker int) {
	if n := c.Len(); n > 0 {
		c.Run(worker, 0, n)
	}
}
