// Package callable says what a unit of work is: a [Range] of indices, and a
// [Callable] that a pool's slot can run.
//
// Most programs use package parallel, which splits a range and fills the slots
// itself. The six ready forms here are for those who fill slots by hand. Pass a
// pointer to one and reuse it, and filling a slot allocates nothing.
package callable

// Callable is work that one participant runs from start to end.
type Callable interface {
	// Call does the work. The id tells the participant from the others of its call.
	Call(worker int)
}

// Do is part ID of a job in N parts.
type Do struct {
	ID, N int
	Body  func(id, n int)
}

// Call runs Body.
func (c *Do) Call(int) { c.Body(c.ID, c.N) }

// Loop1D is a loop over X.
type Loop1D struct {
	X    Range
	Body func(worker int, x Range)
}

// Call runs Body, unless the range is empty.
func (c *Loop1D) Call(worker int) {
	if c.X.Len() > 0 {
		c.Body(worker, c.X)
	}
}

// Loop2D is a loop over X × Y.
type Loop2D struct {
	X, Y Range
	Body func(worker int, x, y Range)
}

// Call runs Body, unless a range is empty.
func (c *Loop2D) Call(worker int) {
	if min(c.X.Len(), c.Y.Len()) > 0 {
		c.Body(worker, c.X, c.Y)
	}
}

// Loop3D is a loop over X × Y × Z.
type Loop3D struct {
	X, Y, Z Range
	Body    func(worker int, x, y, z Range)
}

// Call runs Body, unless a range is empty.
func (c *Loop3D) Call(worker int) {
	if min(c.X.Len(), c.Y.Len(), c.Z.Len()) > 0 {
		c.Body(worker, c.X, c.Y, c.Z)
	}
}

// Reduction is a loop over X that yields a number.
type Reduction[T int64 | float64] struct {
	X      Range
	Body   func(worker int, x Range) T
	Result T // Set by Call; 0 for an empty range.
}

// Call runs Body, unless the range is empty, and sets Result.
func (c *Reduction[T]) Call(worker int) {
	c.Result = 0
	if c.X.Len() > 0 {
		c.Result = c.Body(worker, c.X)
	}
}

type (
	// ReduceInt64 is the int64 reduction.
	ReduceInt64 = Reduction[int64]
	// ReduceFloat64 is the float64 reduction.
	ReduceFloat64 = Reduction[float64]
)
