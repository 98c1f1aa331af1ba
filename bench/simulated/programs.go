//go:build sim

package simulated

import (
	"context"
	"time"

	"github.com/spindle/spindle/internal/sim"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/parallel/task"
	"github.com/spindle/spindle/pool"
)

// Program is work that is more than one loop.
type Program struct {
	Name   string
	Serial time.Duration
	// Prepare is called inside a simulation, and returns one run.
	Prepare func(p *pool.Pool) func()
}

// Recursion halves until it has so many leaves.
func Recursion(leaves int, each time.Duration) Program {
	var halve func(s *task.Stack[int, int], n int) int
	halve = func(s *task.Stack[int, int], n int) int {
		if n == 1 {
			sim.Work(each)
			return 1
		}
		s.Fork(n / 2)
		return halve(s, n-n/2) + s.Join()
	}
	return Program{"recursion", time.Duration(leaves) * each, func(p *pool.Pool) func() {
		return func() { task.Recurse(halve, leaves, task.On(p)) }
	}}
}

// Stencil is a graph of layers, in which each node follows its two neighbours in the layer before.
func Stencil(width, layers int, each time.Duration) Program {
	return Program{"graph", time.Duration(width*layers) * each, func(p *pool.Pool) func() {
		g, nodes := task.NewGraph(task.On(p)), make([]*task.Node, width*layers)
		for i := range nodes {
			nodes[i] = g.Add(func(*task.Task) error { sim.Work(each); return nil })
			if i >= width {
				g.Edge(nodes[i-width], nodes[i])
				g.Edge(nodes[i-width-i%width+(i+1)%width], nodes[i])
			}
		}
		return func() { _ = g.Run(context.Background()) }
	}}
}

// Request is a new group with a task for each worker, which is waited for with a context that can end.
func Request(tasks int, each time.Duration) Program {
	return Program{"request", time.Duration(tasks) * each, func(p *pool.Pool) func() {
		return func() {
			ctx, cancel := context.WithCancel(context.Background())
			defer cancel()
			g := task.NewGroup(ctx, task.On(p))
			for range tasks {
				_ = g.Go(func(*task.Task) error { sim.Work(each); return nil })
			}
			_ = g.Wait(ctx)
		}
	}}
}

// Overlap spawns a future, works for as long itself, and then waits.
func Overlap(each time.Duration) Program {
	return Program{"overlap", 2 * each, func(p *pool.Pool) func() {
		g := task.NewGroup(context.Background(), task.On(p))
		return func() {
			f := task.Spawn(g, func(*task.Task) (int, error) { sim.Work(each); return 0, nil })
			sim.Work(each)
			_, _ = f.Wait(context.Background())
		}
	}}
}

func evenLoop(p *pool.Pool, serial time.Duration) {
	w := Even(serial)
	parallel.For(w.N, func(lo, hi int) { sim.Work(w.Cost(lo, hi)) }, parallel.On(p))
}

// Nested is a loop of so many iterations, each of which is an even loop.
func Nested(outer int, serial time.Duration) Program {
	return Program{"nested", serial, func(p *pool.Pool) func() {
		return func() {
			parallel.Do(outer, func(int, int) { evenLoop(p, serial/time.Duration(outer)) }, parallel.On(p))
		}
	}}
}

// Ragged is Nested with inner loops whose lengths rise evenly from almost nothing to twice the mean.
func Ragged(outer int, serial time.Duration) Program {
	return Program{"ragged", serial, func(p *pool.Pool) func() {
		w := Even(serial / time.Duration(outer))
		return func() {
			parallel.Do(outer, func(i, _ int) {
				parallel.For(w.N*(2*i+1)/outer, func(lo, hi int) { sim.Work(w.Cost(lo, hi)) }, parallel.On(p))
			}, parallel.On(p))
		}
	}}
}

// Callers is so many goroutines, each of which runs some even loops.
func Callers(callers, loops int, serial time.Duration) Program {
	return Program{"callers", serial, func(p *pool.Pool) func() {
		return func() {
			var wg sim.WaitGroup
			for range callers {
				wg.Go(func() {
					for range loops {
						evenLoop(p, serial/time.Duration(callers*loops))
					}
				})
			}
			wg.Wait()
		}
	}}
}

// Time is the mean of so many runs on all the cores, after as many untimed ones.
func (pr Program) Time(m sim.Machine, runs int) (mean time.Duration, err error) {
	err = m.Run(func() {
		p, _ := pool.New(pool.Workers(m.Cores))
		defer p.Close()
		run := pr.Prepare(p)
		for range runs {
			run()
		}
		began := sim.Elapsed()
		for range runs {
			run()
		}
		mean = (sim.Elapsed() - began) / time.Duration(runs)
	})
	return mean, err
}
