// Command kernels runs four small CUDA-style programs on streams, and checks each.
package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/spindle/spindle/examples/internal/demo"
	"github.com/spindle/spindle/parallel/stream"
)

func main() { demo.Main("kernels", 0, run) }

func run() error {
	for _, program := range []struct {
		name string
		run  func(context.Context) (right bool, err error)
	}{{"vector add", vectorAdd}, {"reverse", reverse}, {"tree reduction", treeReduction}, {"pipeline", pipeline}} {
		switch right, err := program.run(context.Background()); {
		case err != nil:
			return fmt.Errorf("%s: %w", program.name, err)
		case !right:
			return fmt.Errorf("%s: wrong result", program.name)
		}
		fmt.Println(program.name + ": ok")
	}
	return nil
}

// cover is enough blocks of the given size for n threads.
func cover(n, block int) stream.Config {
	return stream.Config{Grid: stream.Size1((n + block - 1) / block), Block: stream.Size1(block)}
}

func iota64(n int) []int64 {
	v := make([]int64, n)
	for i := range v {
		v[i] = int64(i)
	}
	return v
}

func vectorAdd(ctx context.Context) (bool, error) {
	const n = 100_000
	a, b, c := make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range n {
		sin, cos := math.Sincos(float64(i))
		a[i], b[i] = sin*sin, cos*cos
	}
	launch, err := stream.Default().Launch(cover(n, 1024), func(block *stream.Block) {
		first := block.Index.X * block.Size.X
		block.Phase(func(thread stream.Dim) {
			if i := first + thread.X; i < n {
				c[i] = a[i] + b[i]
			}
		})
	})
	err = cmp.Or(err, launch.Wait(ctx))
	return !slices.ContainsFunc(c, func(sum float64) bool { return math.Abs(sum-1) > 1e-12 }), err
}

func reverse(ctx context.Context) (bool, error) {
	const n = 64
	v := iota64(n)
	launch, err := stream.Default().Launch(cover(n, n), func(block *stream.Block) {
		staged := stream.Shared[int64](block, n)
		block.Phase(func(thread stream.Dim) { staged[thread.X] = v[thread.X] })
		block.Phase(func(thread stream.Dim) { v[thread.X] = staged[n-1-thread.X] })
	})
	err = cmp.Or(err, launch.Wait(ctx))
	slices.Reverse(v)
	return slices.Equal(v, iota64(n)), err
}

// treeReduction sums each block in phases, and launches again on the blocks' sums.
func treeReduction(ctx context.Context) (bool, error) {
	const n, threads = 100_000, 256
	s, level := stream.New(), iota64(n)
	for len(level) > 1 {
		in, out := level, make([]int64, (len(level)+threads-1)/threads)
		if _, err := s.Launch(cover(len(in), threads), func(block *stream.Block) {
			sums := stream.Shared[int64](block, threads)
			copy(sums, in[block.Index.X*threads:])
			for half := threads / 2; half > 0; half /= 2 {
				block.Phase(func(thread stream.Dim) {
					if thread.X < half {
						sums[thread.X] += sums[thread.X+half]
					}
				})
			}
			out[block.Index.X] = sums[0]
		}); err != nil {
			return false, err
		}
		level = out
	}
	err := s.Synchronize(ctx)
	return level[0] == n*(n-1)/2, err
}

// pipeline has one stream fill a buffer while another adds up the one before.
func pipeline(ctx context.Context) (bool, error) {
	const batches, n, threads = 20, 4096, 256
	producer, consumer := stream.New(), stream.New()
	buffers, totals := new([2][n]int), new([n]int)
	start := consumer.Record()
	emptied := [2]stream.Event{start, start}
	each := func(s *stream.Stream, fn func(i int)) error {
		_, err := s.Launch(cover(n, threads), func(block *stream.Block) {
			block.Phase(func(thread stream.Dim) { fn(block.Index.X*threads + thread.X) })
		})
		return err
	}
	for batch := range batches {
		buffer := &buffers[batch%2]
		if err := cmp.Or(
			producer.WaitFor(emptied[batch%2]),
			each(producer, func(i int) { buffer[i] = batch * i }),
			consumer.WaitFor(producer.Record()),
			each(consumer, func(i int) { totals[i] += buffer[i] }),
		); err != nil {
			return false, err
		}
		emptied[batch%2] = consumer.Record()
	}
	if err := stream.SynchronizeAll(ctx); err != nil {
		return false, err
	}
	for i, total := range totals {
		if total != i*batches*(batches-1)/2 {
			return false, nil
		}
	}
	took, err := emptied[(batches-1)%2].Since(start)
	fmt.Println("the pipeline took", took)
	return true, err
}
