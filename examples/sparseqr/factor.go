package main

import (
	"fmt"
	"math"
	"slices"
)

// panel is how many reflections are made before the other columns get them, so
// that they are applied from cache.
const panel = 16

func (q *factorisation) assemble(f *front) *dense {
	width := len(f.columns)
	local := func(column int) int {
		k, _ := slices.BinarySearch(f.columns, column)
		return k
	}
	d := newDense(f.height, width+1)
	// A counting sort: stair[k] is where the next row that starts at k goes, and so ends as promised.
	for _, row := range f.rows {
		d.stair[local(q.leftmost(row))+1]++
	}
	for _, child := range f.children {
		for _, c := range child.columns[child.pivots:][:child.leftOver()] {
			d.stair[local(c)+1]++
		}
	}
	for k := range width {
		d.stair[k+1] += d.stair[k]
	}
	place := func(first int) int {
		k := local(first)
		d.stair[k]++
		return d.stair[k] - 1
	}

	for _, row := range f.rows {
		i := place(q.leftmost(row))
		for _, e := range q.a.rows[row] {
			d.column(local(q.position[e.column]))[i] += e.value / q.norms[e.column]
		}
		d.column(width)[i] = 1
	}
	for _, child := range f.children {
		columns, rows := child.columns[child.pivots:], make([]int, child.leftOver())
		for i := range rows {
			rows[i] = place(columns[i])
		}
		for k := range len(columns) + 1 {
			to := d.column(width)
			if k < len(columns) {
				to = d.column(local(columns[k]))
			}
			for i, v := range child.contribution[k*len(rows):][:min(k+1, len(rows))] {
				to[rows[i]] = v
			}
		}
		child.contribution = nil
	}
	return d
}

// reflection is I − τvvᵀ, acting on the rows from first on.
type reflection struct {
	first int
	v     []float64
	tau   float64
}

// reflect makes the reflection that clears column k below its diagonal, in that
// column, and returns the diagonal entry.
func (d *dense) reflect(k int) (h reflection, diagonal float64) {
	v := d.column(k)[k:max(d.stair[k], k+1)]
	squares := 0.0
	for _, x := range v {
		squares += x * x
	}
	// Columns have length 1, so anything this small is zero, and τ would overflow.
	if squares < 1e-200 {
		return reflection{}, 0
	}
	diagonal = -math.Copysign(math.Sqrt(squares), v[0])
	v[0] -= diagonal
	return reflection{k, v, -1 / (diagonal * v[0])}, diagonal
}

func (h *reflection) apply(column []float64) {
	v, x := h.v, column[h.first:][:len(h.v)]
	var even, odd float64
	for i := 1; i < len(v); i += 2 {
		even += v[i-1] * x[i-1]
		odd += v[i] * x[i]
	}
	if last := len(v) - 1; last%2 == 0 {
		even += v[last] * x[last]
	}
	scale := h.tau * (even + odd)
	for i, e := range v {
		x[i] -= scale * e
	}
}

// factor does the QR of one front, with loop for the columns beyond each panel.
func (q *factorisation) factor(f *front, loop func(n int, body func(lo, hi int))) (flops int64, err error) {
	d, width := q.assemble(f), len(f.columns)
	defer d.release()
	diagonal := make([]float64, width)
	var reflections []reflection
	var end int
	update := func(lo, hi int) {
		for k := end + lo; k < end+hi; k++ {
			for i := range reflections {
				reflections[i].apply(d.column(k))
			}
		}
	}
	for steps := min(f.height, width); end < steps; {
		start := end
		end, reflections = min(start+panel, steps), reflections[:0]
		for k := start; k < end; k++ {
			var h reflection
			h, diagonal[k] = d.reflect(k)
			for later := k + 1; later < end; later++ {
				h.apply(d.column(later))
			}
			reflections = append(reflections, h)
			flops += 4 * int64(len(h.v)) * int64(width-k)
		}
		loop(width+1-end, update)
		for k := start; k < end; k++ {
			d.column(k)[k] = diagonal[k]
		}
	}

	negligible := 20 * float64(q.a.height()+q.a.width) * 0x1p-52
	for k, value := range diagonal[:f.pivots] {
		if !(math.Abs(value) > negligible) {
			return flops, fmt.Errorf("rank-deficient: column %d is a combination of others", q.order[f.columns[k]]+1)
		}
	}
	left := f.leftOver()
	f.r, f.contribution = f.r[:0], make([]float64, 0, left*(width-f.pivots+1))
	for k := range width + 1 {
		if f.r = append(f.r, d.column(k)[:f.pivots]...); k >= f.pivots {
			f.contribution = append(f.contribution, d.column(k)[f.pivots:][:left]...)
		}
	}
	return flops, nil
}

// solve substitutes back through R, parents first.
func (q *factorisation) solve() []float64 {
	scaled, x := make([]float64, q.a.width), make([]float64, q.a.width)
	for _, f := range slices.Backward(q.fronts) {
		rhs := slices.Clone(f.r[len(f.columns)*f.pivots:])
		for k, c := range slices.Backward(f.columns) {
			column := f.r[k*f.pivots:][:f.pivots]
			if k < f.pivots {
				scaled[c] = rhs[k] / column[k]
				x[q.order[c]] = scaled[c] / q.norms[q.order[c]]
			}
			for i, r := range column[:min(k, f.pivots)] {
				rhs[i] -= r * scaled[c]
			}
		}
	}
	return x
}
