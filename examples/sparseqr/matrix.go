package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/spindle/spindle/parallel"
)

type entry struct {
	column int
	value  float64
}

type triple struct {
	row, column int
	value       float64
}

// matrix is sparse, by rows. Entries of a row that share a column add up.
type matrix struct {
	rows           [][]entry
	omitted        int // Rows of zeros that are counted but not stored.
	width, entries int
}

// fromTriples stores only the rows that are named, so that memory follows the entries.
func fromTriples(height, width int, triples []triple) *matrix {
	named := make([]int, len(triples))
	for i, t := range triples {
		named[i] = t.row
	}
	parallel.Sort(named)
	named = slices.Compact(named)
	a := &matrix{rows: make([][]entry, len(named)), omitted: height - len(named), width: width}
	for _, t := range triples {
		row, _ := slices.BinarySearch(named, t.row)
		a.add(row, t.column, t.value)
	}
	return a
}

func (a *matrix) height() int { return len(a.rows) + a.omitted }

func (a *matrix) add(row, column int, value float64) {
	if value != 0 {
		a.rows[row] = append(a.rows[row], entry{column, value})
		a.entries++
	}
}

// gridProblem fits a height to each point of a grid, given weighted readings of
// the heights and of the slopes between neighbours.
func gridProblem(side int) *matrix {
	a, rng := &matrix{width: side * side}, rand.New(rand.NewPCG(1, 2))
	reading := func(points ...int) {
		a.rows = append(a.rows, nil)
		for i, point := range points {
			a.add(len(a.rows)-1, point, (0.5+rng.Float64())*float64(1-2*i))
		}
	}
	for point := range a.width {
		reading(point)
		if point%side > 0 {
			reading(point, point-1)
		}
		if point >= side {
			reading(point, point-side)
		}
	}
	return a
}

// byColumn lists the rows that have an entry in each column.
func (a *matrix) byColumn() [][]int {
	rows := make([][]int, a.width)
	for i, row := range a.rows {
		for _, e := range row {
			rows[e.column] = append(rows[e.column], i)
		}
	}
	return rows
}

func (a *matrix) columnNorms() []float64 {
	norms := make([]float64, a.width)
	for _, row := range a.rows {
		for _, e := range row {
			norms[e.column] = math.Hypot(norms[e.column], e.value)
		}
	}
	return norms
}

func norm(v []float64) (length float64) {
	for _, x := range v {
		length = math.Hypot(length, x)
	}
	return length
}

// check returns ‖Ax−b‖, and how far the residual is from orthogonal to each
// column, relative to the size of the terms in it.
func (a *matrix) check(x []float64) (residual, backward float64) {
	norms, slope := a.columnNorms(), make([]float64, a.width)
	// A row of zeros misses its b by exactly 1.
	residual = float64(a.omitted)
	scale := math.Sqrt(residual)
	for _, row := range a.rows {
		r, terms := -1.0, 1.0
		for _, e := range row {
			r += e.value * x[e.column]
			terms += math.Abs(e.value * x[e.column])
		}
		for _, e := range row {
			slope[e.column] += e.value / norms[e.column] * r
		}
		residual, scale = residual+r*r, math.Hypot(scale, terms)
	}
	for _, s := range slope {
		backward = max(backward, math.Abs(s)/scale)
	}
	return math.Sqrt(residual), backward
}
