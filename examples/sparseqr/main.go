// Command sparseqr solves min ‖Ax−b‖, with b all ones, by multifrontal QR. It
// reads A from a Matrix Market file, or makes a grid problem. Each front is a task
// that follows its children, and large fronts share their work with idle workers.
//
//	sparseqr [-budget BYTES] [-dot FILE] [-grid SIDE] [FILE.mtx]
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/spindle/spindle/examples/internal/demo"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/parallel/task"
)

// maxGrid is a side whose factor fits in maxBytes.
const maxGrid = 1000

type config struct {
	path, dot string
	grid      int
	budget    int64
}

func main() {
	var c config
	flag.IntVar(&c.grid, "grid", 200, "the `side` of the grid, if there is no file")
	flag.Int64Var(&c.budget, "budget", 0, "the most `bytes` in fronts and their contributions (default: as many as fit)")
	flag.StringVar(&c.dot, "dot", "", "write the task graph to this Graphviz `file`")
	debug.SetMemoryLimit(maxBytes) // Or garbage could double the heap.
	demo.Main("sparseqr", 1, func() error {
		c.path = flag.Arg(0)
		return run(c, os.Stdout)
	})
}

func (c config) matrix() (*matrix, error) {
	if c.budget < 0 {
		return nil, fmt.Errorf("-budget is %d; it must not be negative", c.budget)
	}
	if err := cmp.Or(demo.InRange("grid", c.grid, 1, maxGrid), demo.CheckOutput(c.path, c.dot)); err != nil {
		return nil, err
	}
	if c.path == "" {
		return gridProblem(c.grid), nil
	}
	return readMatrixMarket(c.path)
}

// graph makes a task of each front.
func (q *factorisation) graph(askedBudget int64) *task.Graph {
	var settings []task.Setting
	if budget := q.memory.budget(askedBudget); budget > 0 {
		settings = append(settings, task.Budget(budget))
	}
	g, nodes := task.NewGraph(settings...), map[*front]*task.Node{}
	for _, f := range q.fronts {
		nodes[f] = g.Add(func(t *task.Task) error {
			flops, err := q.factor(f, func(n int, body func(lo, hi int)) { parallel.For(n, body) })
			t.AddFlops(flops)
			return err
		}, task.Memory(f.bytes()), task.Name(fmt.Sprintf("front %d×%d", f.height, len(f.columns))))
		for _, child := range f.children {
			g.Edge(nodes[child], nodes[f])
		}
	}
	return g
}

func (q *factorisation) factorSerially() error {
	for _, f := range q.fronts {
		if _, err := q.factor(f, func(n int, body func(lo, hi int)) { body(0, n) }); err != nil {
			return err
		}
	}
	return nil
}

const (
	maxRounds = 3
	// roundsBudget is how long the serial runs may take before there are no more rounds.
	roundsBudget = 2 * time.Second
	// tolerance bounds the backward error of a solution that is accepted.
	tolerance = 1e-9
)

func run(c config, out io.Writer) error {
	a, err := c.matrix()
	if err != nil {
		return err
	}
	q, err := analyse(a)
	if err != nil {
		return err
	}
	g := q.graph(c.budget)
	var x []float64
	var stats task.Stats
	serial, shared := time.Hour, time.Hour
	for round := 0; round == 0 || round < maxRounds && time.Duration(round)*serial < roundsBudget; round++ {
		shared = min(shared, demo.Time(func() { err = g.Run(context.Background()) }))
		if round == 0 {
			stats, err = g.Stats(), cmp.Or(err, writeDOT(g, c.dot))
		}
		if err != nil {
			return err
		}
		x = q.solve()
		serial = min(serial, demo.Time(func() { err = q.factorSerially() }))
		if err != nil || !slices.Equal(x, q.solve()) {
			return cmp.Or(err, errors.New("the serial and parallel solutions differ"))
		}
	}
	residual, backward := a.check(x)
	if !(backward <= tolerance) {
		return fmt.Errorf("the solution's backward error is %.1e: the matrix is too close to rank-deficient", backward)
	}
	_, err = fmt.Fprintf(out, `matrix: %d×%d, %d entries
residual: %#.12g
solution norm: %#.12g
tasks: %d run, %d stolen, %d flops, %v busy, peak memory %d bytes
factorisation: serial %v, spindle %v, speed-up %.2f×
`, a.height(), a.width, a.entries, residual, norm(x), stats.Run, stats.Stolen, stats.Flops, stats.Busy.Round(time.Microsecond), stats.PeakMemory,
		serial.Round(time.Microsecond), shared.Round(time.Microsecond), serial.Seconds()/shared.Seconds())
	return err
}

func writeDOT(g *task.Graph, path string) error {
	if path == "" {
		return nil
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return cmp.Or(g.WriteDOT(file), file.Close())
}
