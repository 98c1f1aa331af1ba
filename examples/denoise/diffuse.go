package main

import (
	"math"

	"github.com/spindle/spindle/parallel"
)

const (
	// edge is the difference between neighbours, out of 1, from which diffusion fades.
	edge = 0.06
	// rate is the time step. Four neighbours are stable up to 0.25.
	rate = 0.03
	// settled is the root-mean-square change in a sweep at which to stop.
	settled   = 0.0008
	maxSweeps = 200
)

// diffusion is Perona–Malik smoothing of a picture.
type diffusion struct{ now, next *field }

func newDiffusion(width, height int) *diffusion {
	return &diffusion{newField(width, height), newField(width, height)}
}

// run sweeps until the picture has settled, and returns the number of sweeps.
func (d *diffusion) run(r runner) (sweeps int) {
	rows, cols := parallel.N(d.now.height), parallel.N(d.now.width)
	sweep, change := d.sweep, d.change
	for moving := true; moving && sweeps < maxSweeps; sweeps++ {
		r.sweep(rows, cols, sweep)
		// As a float32, the test does not feel the order in which a runner adds.
		moving = float32(math.Sqrt(r.sum(rows, change)/float64(channels*d.now.width*d.now.height))) > settled
		d.now, d.next = d.next, d.now
	}
	return sweeps
}

// flow is how much passes between neighbours that differ by so much: none across a strong edge.
func flow(difference float32) float32 {
	t := 1 + difference*difference*(1/(3*edge*edge))
	return difference / (t * t)
}

func (d *diffusion) sweep(_ int, rows, cols parallel.Range) {
	for y := range rows.All() {
		here, out := d.now.row(y), d.next.row(y)
		above, below := d.now.row(max(y-1, 0)), d.now.row(min(y+1, d.now.height-1))
		for x := cols.Start; x < cols.Stop; x++ {
			left, right := channels*max(x-1, 0), channels*min(x+1, d.now.width-1)
			for c := range channels {
				i := channels*x + c
				v := here[i]
				out[i] = v + rate*(flow(above[i]-v)+flow(below[i]-v)+flow(here[left+c]-v)+flow(here[right+c]-v))
			}
		}
	}
}

func (d *diffusion) change(_ int, rows parallel.Range) (squares float64) {
	for y := range rows.All() {
		after := d.next.row(y)
		for i, before := range d.now.row(y) {
			step := float64(after[i] - before)
			squares += step * step
		}
	}
	return squares
}
