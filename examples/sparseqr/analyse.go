package main

import (
	"fmt"
	"slices"
)

const (
	// A column joins its child's front if that adds at most one column in
	// relaxation, or leaves the front no wider than smallFront.
	relaxation = 16
	smallFront = 24
)

// factorisation is the plan of a multifrontal QR, and then its result. Columns
// are numbered by their position in order.
type factorisation struct {
	a        *matrix
	order    []int     // The matrix's column at each position.
	position []int     // The inverse of order.
	norms    []float64 // By the matrix's column. Fronts are scaled by them.
	fronts   []*front  // Children first.
	memory   forecast
}

// front is a dense matrix, made of rows of A and what its children leave over.
type front struct {
	columns  []int // Rising. The first pivots of them are eliminated here.
	pivots   int
	rows     []int // Of A.
	children []*front
	height   int

	r            []float64 // The pivots' rows of R and of Qᵀb, by column.
	contribution []float64 // The rows after those, by column.
}

// leftOver is the height of the front's contribution, which is upper triangular.
func (f *front) leftOver() int { return max(min(f.height, len(f.columns))-f.pivots, 0) }

// sizeOfR is the number of values in the front's part of R and of Qᵀb.
func (f *front) sizeOfR() int64 { return int64(f.pivots) * int64(len(f.columns)+1) }

// bytes returns the sizes of the front and of its contribution. Each has a column for b.
func (f *front) bytes() (working, result int64) {
	return 8 * int64(f.height) * int64(len(f.columns)+1), 8 * int64(f.leftOver()) * int64(len(f.columns)-f.pivots+1)
}

// eliminationTree returns each position's parent, or -1, in the tree of AᵀA.
func eliminationTree(height int, rowsOf [][]int, order []int) []int {
	parent, ancestor := slices.Repeat([]int{-1}, len(order)), slices.Repeat([]int{-1}, len(order))
	latest := slices.Repeat([]int{-1}, height)
	for j, column := range order {
		for _, row := range rowsOf[column] {
			for i := latest[row]; i != -1 && i != j; {
				next := ancestor[i]
				if ancestor[i] = j; next == -1 {
					parent[i] = j
				}
				i = next
			}
			latest[row] = j
		}
	}
	return parent
}

// postOrder renumbers so that each subtree is contiguous, with its root last.
func postOrder(order, parent []int) []int {
	n := len(order)
	size, end, result := make([]int, n), make([]int, n), make([]int, n)
	for j, p := range parent {
		if size[j]++; p != -1 {
			size[p] += size[j]
		}
	}
	for j, roots := n-1, n; j >= 0; j-- {
		free := &roots
		if parent[j] != -1 {
			free = &end[parent[j]]
		}
		end[j] = *free - 1
		result[end[j]] = order[j]
		*free -= size[j]
	}
	return result
}

func analyse(a *matrix) (*factorisation, error) {
	rowsOf := a.byColumn()
	if empty := slices.IndexFunc(rowsOf, func(rows []int) bool { return len(rows) == 0 }); empty >= 0 {
		return nil, fmt.Errorf("rank-deficient: column %d is all zeros", empty+1)
	}
	order := fillReducingOrder(a, rowsOf)
	order = postOrder(order, eliminationTree(len(a.rows), rowsOf, order))
	q := &factorisation{a: a, order: order, position: make([]int, a.width), norms: a.columnNorms(), memory: newForecast(a)}
	for j, column := range order {
		q.position[column] = j
	}
	if err := q.formFronts(eliminationTree(len(a.rows), rowsOf, order)); err != nil {
		return nil, err
	}
	// R gets its place before garbage fills the heap, and every run writes over it.
	for _, f := range q.fronts {
		f.r = make([]float64, f.sizeOfR())
	}
	return q, nil
}

func (q *factorisation) leftmost(row int) int {
	first := q.a.width
	for _, e := range q.a.rows[row] {
		first = min(first, q.position[e.column])
	}
	return first
}

// formFronts groups chains of the tree whose columns have nearly the same pattern.
func (q *factorisation) formFronts(parent []int) error {
	n := q.a.width
	starting, children := make([][]int, n+1), make([][]*front, n)
	for row := range q.a.rows {
		first := q.leftmost(row)
		starting[first] = append(starting[first], row)
	}
	owner, seenAt := make([]*front, n), slices.Repeat([]int{-1}, n)
	// newColumns returns the columns that j brings and f lacks.
	newColumns := func(f *front, j, pass int) (added []int) {
		note := func(c int) {
			if owner[c] != f && seenAt[c] != 2*j+pass {
				seenAt[c], added = 2*j+pass, append(added, c)
			}
		}
		note(j)
		for _, row := range starting[j] {
			for _, e := range q.a.rows[row] {
				note(q.position[e.column])
			}
		}
		for _, child := range children[j] {
			for _, c := range child.columns[child.pivots:] {
				note(c)
			}
		}
		return added
	}

	for j := 0; j < n; {
		f := new(front)
		for added := newColumns(f, j, 1); ; {
			for _, c := range added {
				owner[c] = f
			}
			f.columns, f.rows, f.children = append(f.columns, added...), append(f.rows, starting[j]...), append(f.children, children[j]...)
			f.pivots++
			if j++; parent[j-1] != j {
				break
			}
			added = newColumns(f, j, 0)
			if width := len(f.columns) + len(added); width > smallFront && len(added)*max(relaxation, f.pivots) > width-f.pivots {
				break
			}
		}
		slices.Sort(f.columns)
		f.height = len(f.rows)
		for _, child := range f.children {
			f.height += child.leftOver()
		}
		if err := q.memory.add(f); err != nil {
			return err
		}
		if q.fronts = append(q.fronts, f); parent[j-1] != -1 {
			children[parent[j-1]] = append(children[parent[j-1]], f)
		}
	}
	return nil
}
