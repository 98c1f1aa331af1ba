package main

import (
	"math/bits"
	"sync"
)

// bandValues is the most values in a band of several columns: 8 MiB. Bands fit the gaps
// that earlier fronts leave in the heap, where one block would need new address space.
const bandValues = 1 << 20

// dense is an assembled front, by column. Rows are sorted by their first entry.
type dense struct {
	bands  [][]float64
	shift  int // A band has 1<<shift columns.
	height int
	stair  []int // Column k is zero from row stair[k] down.
}

// workspaces spares the collector, which would compete with the workers.
var workspaces = sync.Pool{New: func() any { return &dense{bands: make([][]float64, 1)} }}

func zeros[T int | float64](old []T, n int) []T { return append(old[:0], make([]T, n)...) }

func newDense(height, width int) *dense {
	d := workspaces.Get().(*dense)
	d.height, d.stair = height, zeros(d.stair, width)
	d.shift = bits.Len(uint(bandValues / max(height, 1) / 2))
	perBand := 1 << d.shift
	d.bands[0] = zeros(d.bands[0], height*min(perBand, width))
	for k := perBand; k < width; k += perBand {
		d.bands = append(d.bands, make([]float64, height*min(perBand, width-k)))
	}
	return d
}

// release keeps only a workspace of one band, since every worker may hold one outside the budget.
func (d *dense) release() {
	if len(d.bands) == 1 {
		workspaces.Put(d)
	}
}

func (d *dense) column(k int) []float64 {
	return d.bands[k>>d.shift][(k&(1<<d.shift-1))*d.height:][:d.height]
}
