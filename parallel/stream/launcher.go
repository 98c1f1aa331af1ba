package stream

import (
	"runtime"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
	"github.com/spindle/spindle/internal/split"
	"github.com/spindle/spindle/parallel"
)

// launcher runs a launch as a loop over its blocks.
type launcher struct {
	blocks      *parallel.Lease[Block]
	kernel      func(*Block)
	grid, block Dim
	_           host.Pad  // The helpers of a launch read only what is above.
	name        cost.Name // Of the last launch.
}

func (l *launcher) launch(p *sched.Pool, scope *sched.Scope, it *item) {
	n := it.grid.X * it.grid.Y * it.grid.Z
	if n == 0 {
		return
	}
	if it.name != l.name.Text {
		l.name = cost.Named(it.name)
	}
	call := split.Call{
		Pool: p, Scope: scope, Counts: p.Counts(), Code: cost.Code(it.kernel), Name: l.name,
		Kind: cost.Blocks, Units: n, Iterations: n, Width: p.Size(),
	}
	if p.Watching("launch") {
		if it.name == "" {
			call.Name.Text = runtime.FuncForPC(call.Code).Name()
		}
		defer p.Begin("launch", call.Name.Text).End()
	}
	if l.blocks == nil {
		l.blocks = new(parallel.Scratch[Block]).Lease()
	}
	l.kernel, l.grid, l.block = it.kernel, it.grid, it.block
	call.Run(l)
}

// Run calls the kernel for some blocks.
func (l *launcher) Run(worker, lo, hi int) {
	b, kernel, grid := l.blocks.Get(worker), l.kernel, l.grid
	b.Grid, b.Size = grid, l.block
	for lo < hi {
		first := Dim{X: lo}
		if lo >= grid.X {
			first = Dim{lo % grid.X, lo / grid.X % grid.Y, lo / grid.X / grid.Y}
		}
		n := min(grid.X-first.X, hi-lo)
		b.Index = first
		callRow(kernel, b, first.X, first.X+n)
		lo += n
	}
}

// callRow stands apart so that there are few values to reload after each call.
//
//go:noinline
func callRow(kernel func(*Block), b *Block, from, to int) {
	for x := from; x < to; x++ {
		b.Index.X, b.used = x, 0
		kernel(b)
	}
}
