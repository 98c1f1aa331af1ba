package main

import "slices"

const (
	// leafColumns is the size of a part that is not cut further.
	leafColumns = 8
	// maxDepth stops a graph that splits badly from taking quadratic time.
	maxDepth = 64
)

// dissection orders columns by nested dissection, to keep R sparse and the tree
// wide. Two columns are neighbours if they share a row.
type dissection struct {
	a       *matrix
	rowsOf  [][]int
	order   []int
	stamp   int
	mark    []int // By column: which search may enter it, or has.
	rowSeen []int
}

func fillReducingOrder(a *matrix, rowsOf [][]int) []int {
	d := &dissection{a: a, rowsOf: rowsOf, mark: make([]int, a.width), rowSeen: make([]int, len(a.rows))}
	all := make([]int, a.width)
	for i := range all {
		all[i] = i
	}
	d.dissect(all, 0)
	return d.order
}

// open lets the next searches enter the given columns, once each.
func (d *dissection) open(columns []int) {
	d.stamp++
	for _, c := range columns {
		d.mark[c] = d.stamp
	}
}

// levels returns the open columns that can be reached from start, by distance.
func (d *dissection) levels(start int) (levels [][]int) {
	d.mark[start] = 0
	for level := []int{start}; len(level) > 0; {
		levels = append(levels, level)
		var next []int
		for _, c := range level {
			for _, row := range d.rowsOf[c] {
				if d.rowSeen[row] == d.stamp {
					continue
				}
				d.rowSeen[row] = d.stamp
				for _, e := range d.a.rows[row] {
					if d.mark[e.column] == d.stamp {
						d.mark[e.column], next = 0, append(next, e.column)
					}
				}
			}
		}
		level = next
	}
	return levels
}

func (d *dissection) dissect(columns []int, depth int) {
	d.open(columns)
	var parts [][]int
	for _, c := range columns {
		if d.mark[c] == d.stamp {
			parts = append(parts, slices.Concat(d.levels(c)...))
		}
	}
	for _, part := range pack(columns, parts...) {
		d.cut(part, depth)
	}
}

// cut orders a connected part: both sides of its middle level, then that level.
func (d *dissection) cut(part []int, depth int) {
	d.open(part)
	levels := d.levels(part[len(part)-1]) // The last found is far from the centre.
	if len(part) <= leafColumns || len(levels) < 3 || depth == maxDepth {
		slices.SortStableFunc(part, func(a, b int) int { return len(d.rowsOf[a]) - len(d.rowsOf[b]) })
		d.order = append(d.order, part...)
		return
	}
	middle := 1
	for passed := 1 + len(levels[1]); passed < len(part)/2 && middle < len(levels)-2; passed += len(levels[middle]) {
		middle++
	}
	parts := pack(part, slices.Concat(levels[:middle]...), slices.Concat(levels[middle+1:]...), levels[middle])
	d.dissect(parts[0], depth+1)
	d.dissect(parts[1], depth+1)
	d.order = append(d.order, parts[2]...)
}

// pack moves the parts into space, so that the recursion holds each column once however deep it goes.
func pack(space []int, parts ...[]int) [][]int {
	for i, part := range parts {
		copy(space, part)
		parts[i], space = space[:len(part)], space[len(part):]
	}
	return parts
}
