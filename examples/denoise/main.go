// Command denoise smooths a PNG or JPEG by edge-preserving diffusion. It runs one
// kernel serially, on goroutines, on Spindle and on pinned Spindle, checks that
// the pictures are identical, and prints the times.
package main

import (
	"flag"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/spindle/spindle/affinity"
	"github.com/spindle/spindle/examples/internal/demo"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/pool"
)

func main() {
	in := flag.String("in", "", "a PNG or JPEG `file` (default: a generated noisy picture)")
	out := flag.String("out", "denoised.png", "the PNG `file` to write")
	debug.SetMemoryLimit(maxBytes) // Or garbage could double the heap.
	demo.Main("denoise", 0, func() error { return run(*in, *out) })
}

// runner is one way to run the two loops.
type runner struct {
	name  string
	sweep func(rows, cols parallel.Range, body func(worker int, rows, cols parallel.Range))
	sum   func(rows parallel.Range, body func(worker int, rows parallel.Range) float64) float64
}

func onPool(name string, opt parallel.Option) runner {
	return runner{
		name,
		func(rows, cols parallel.Range, body func(int, parallel.Range, parallel.Range)) {
			parallel.For2D(rows, cols, body, opt)
		},
		func(rows parallel.Range, body func(int, parallel.Range) float64) float64 {
			return parallel.ReduceFloat64(rows, body, opt)
		},
	}
}

// byRows runs the loops with a plain 1D helper.
func byRows(name string, loop func(n int, body func(lo, hi int))) runner {
	return runner{
		name,
		func(rows, cols parallel.Range, body func(int, parallel.Range, parallel.Range)) {
			loop(rows.Len(), func(lo, hi int) { body(0, parallel.Range{Start: lo, Stop: hi, Inc: 1}, cols) })
		},
		func(rows parallel.Range, body func(int, parallel.Range) float64) (total float64) {
			parts := make([]float64, rows.Len())
			loop(len(parts), func(lo, hi int) { parts[lo] = body(0, parallel.Range{Start: lo, Stop: hi, Inc: 1}) })
			for _, part := range parts {
				total += part
			}
			return total
		},
	}
}

// budget is how long the serial runs may take before there are no more rounds.
const (
	maxRounds = 7
	budget    = time.Second
)

func run(in, out string) error {
	if err := demo.CheckOutput(in, out); err != nil {
		return err
	}
	noisy := generate()
	if in != "" {
		var err error
		if noisy, err = load(in); err != nil {
			return err
		}
	}
	runners := []runner{
		byRows("serial", func(n int, body func(lo, hi int)) { body(0, n) }),
		byRows("goroutines", demo.Goroutines),
		onPool("spindle", parallel.On(pool.Default())),
	}
	if p, err := pool.New(pool.Pinned(affinity.Spread)); err != nil {
		fmt.Println("no pinned run:", err)
	} else {
		defer p.Close()
		runners = append(runners, onPool("spindle pinned", parallel.On(p)))
	}

	d := newDiffusion(noisy.width, noisy.height)
	var serialDigest string
	var sweeps int
	best := slices.Repeat([]time.Duration{time.Hour}, len(runners))
	for round := 0; round == 0 || round < maxRounds && time.Duration(round)*best[0] < budget; round++ {
		for i, r := range runners {
			d.now.fill(noisy)
			best[i] = min(best[i], demo.Time(func() { sweeps = d.run(r) }))
			if digest := d.now.digest(); serialDigest == "" {
				serialDigest = digest
			} else if digest != serialDigest {
				return fmt.Errorf("the %s picture differs from the serial one", r.name)
			}
		}
	}
	fmt.Printf("%d×%d pixels, %d sweeps, identical pictures\n", noisy.width, noisy.height, sweeps)
	for i, r := range runners {
		fmt.Printf("%-15s %9.2f ms  %.2f×\n", r.name, best[i].Seconds()*1e3, best[0].Seconds()/best[i].Seconds())
	}
	if err := d.now.paint(noisy).save(out); err != nil {
		return err
	}
	fmt.Println("wrote", out)
	return nil
}
