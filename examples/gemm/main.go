// Command gemm runs many tiled N×N multiplications on streams, checks each
// against a plain serial product, and prints tasks/s and GFLOP/s.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math"
	"time"

	"github.com/spindle/spindle/examples/gemm/product"
	"github.com/spindle/spindle/examples/internal/demo"
	"github.com/spindle/spindle/parallel/stream"
	"github.com/spindle/spindle/pool"
)

// maxElements bounds the elements of all the C matrices together.
const maxElements = 1 << 26

func main() {
	n := flag.Int("n", 64, "the side of each matrix")
	tasks := flag.Int("tasks", 200, "the number of multiplications")
	precision := flag.String("type", "float32", "float32 or float64")
	demo.Main("gemm", 0, func() error {
		switch *precision {
		case "float32":
			return run[float32](*n, *tasks)
		case "float64":
			return run[float64](*n, *tasks)
		}
		return fmt.Errorf("-type is %q; it must be float32 or float64", *precision)
	})
}

type way struct {
	name string
	run  func() error
}

func ways[T float32 | float64](products []*product.Product[T]) []way {
	ctx := context.Background()
	each := func(do func(i int, p *product.Product[T]) error) error {
		for i, p := range products {
			if err := do(i, p); err != nil {
				return err
			}
		}
		return nil
	}
	streams := make([]*stream.Stream, pool.Default().Size())
	for i := range streams {
		streams[i] = stream.New()
	}
	return []way{
		{"serial", func() error {
			return each(func(_ int, p *product.Product[T]) error { p.Compute(0, p.Tiles()); return nil })
		}},
		{"goroutines", func() error {
			return each(func(_ int, p *product.Product[T]) error { demo.Goroutines(p.Tiles(), p.Compute); return nil })
		}},
		{"one at a time", func() error {
			return each(func(_ int, p *product.Product[T]) error {
				launch, err := p.Launch(streams[0])
				return cmp.Or(err, launch.Wait(ctx))
			})
		}},
		{"all at once", func() error {
			return cmp.Or(each(func(i int, p *product.Product[T]) error {
				_, err := p.Launch(streams[i%len(streams)])
				return err
			}), stream.SynchronizeAll(ctx))
		}},
	}
}

// expected is the textbook product.
func expected[T float32 | float64](p *product.Product[T]) []float64 {
	c := make([]float64, len(p.C))
	for cell := range c {
		for k := range p.N {
			c[cell] += float64(p.A[cell/p.N*p.N+k]) * float64(p.B[k*p.N+cell%p.N])
		}
	}
	return c
}

func run[T float32 | float64](n, tasks int) error {
	if err := demo.InRange("n", n, 1, 4096); err != nil {
		return err
	}
	if err := demo.InRange("tasks", tasks, 1, min(maxElements/(n*n), 1e6)); err != nil {
		return err
	}
	products, want := make([]*product.Product[T], tasks), make([][]float64, tasks)
	for i := range products {
		products[i] = product.Random[T](n, uint64(i))
		want[i] = expected(products[i])
	}
	var serial time.Duration
	for _, w := range ways(products) {
		best := time.Hour
		for range 3 {
			for _, p := range products {
				clear(p.C)
			}
			var err error
			if best = min(best, demo.Time(func() { err = w.run() })); err != nil {
				return err
			}
			for i, p := range products {
				for cell, got := range p.C {
					if !(math.Abs(float64(got)-want[i][cell]) <= 1e-5*float64(n)) {
						return fmt.Errorf("%s: product %d has %v in cell %d, not %v", w.name, i, got, cell, want[i][cell])
					}
				}
			}
		}
		serial = cmp.Or(serial, best)
		rate := float64(tasks) / best.Seconds()
		fmt.Printf("%-14s %10.0f tasks/s %7.2f GFLOP/s  %.2f×\n", w.name, rate, 2*math.Pow(float64(n), 3)*rate/1e9, serial.Seconds()/best.Seconds())
	}
	return nil
}
