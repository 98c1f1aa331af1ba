package bench

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/spindle/spindle/bench/internal/work"
	"github.com/spindle/spindle/examples/gemm/product"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/parallel/stream"
	"github.com/spindle/spindle/pool"
)

// queued times b.N launches on one stream, with one wait at the end.
func queued(c stream.Config, kernel func(*stream.Block)) func(*testing.B, forFunc) {
	return func(b *testing.B, _ forFunc) {
		s := stream.New()
		b.ReportAllocs()
		b.ResetTimer()
		for range b.N {
			_, err := s.Launch(c, kernel)
			must(b, err)
		}
		must(b, s.Synchronize(context.Background()))
	}
}

// channelFed is a stream as one would write it by hand.
func channelFed(blocks int, kernel func(*stream.Block)) func(*testing.B, forFunc) {
	return func(b *testing.B, loop forFunc) {
		launches := make(chan func(lo, hi int), 1024)
		var wg sync.WaitGroup
		wg.Go(func() {
			for body := range launches {
				loop(blocks, body)
			}
		})
		body := func(lo, hi int) {
			for range hi - lo {
				kernel(nil)
			}
		}
		for range b.N {
			launches <- body
		}
		close(launches)
		wg.Wait()
	}
}

func compareLaunches(b *testing.B, name string, blocks int, kernel func(*stream.Block)) {
	compare(b, name, goroutineForms, channelFed(blocks, kernel))
	compare(b, name, []impl{spindle, pinned}, queued(stream.Config{Grid: stream.Size1(blocks)}, kernel))
}

func BenchmarkLaunch(b *testing.B) {
	for _, blocks := range []int{2, 64} {
		compareLaunches(b, fmt.Sprint("blocks=", blocks), blocks, func(*stream.Block) {})
	}
}

func BenchmarkStream(b *testing.B) {
	const blocks = 16
	each := work.Steps(5*us) / blocks
	kernel := func(*stream.Block) { work.Burn(each) }
	variant(b, size(5*us), serial, channelFed(blocks, kernel))
	compareLaunches(b, size(5*us), blocks, kernel)
}

//go:noinline
func addVectors(sum, x, y []float64) {
	for i := range sum {
		sum[i] = x[i] + y[i]
	}
}

func BenchmarkVectorAdd(b *testing.B) {
	const n, threads = 100_000, 1024
	x, y, sum := random[float64](n), random[float64](n), make([]float64, n)
	body := func(lo, hi int) { addVectors(sum[lo:hi], x[lo:hi], y[lo:hi]) }
	c := stream.Config{Grid: stream.Size1((n + threads - 1) / threads), Block: stream.Size1(threads)}
	repeat(b, count(n), spindle.as("spindle-for"), func() { parallel.For(n, body) })
	variant(b, count(n), spindle, queued(c, func(block *stream.Block) {
		body(block.Index.X*threads, min((block.Index.X+1)*threads, n))
	}))
	variant(b, count(n), spindle.as("spindle-per-thread"), queued(c, func(block *stream.Block) {
		first := block.Index.X * threads
		block.Phase(func(thread stream.Dim) {
			if i := first + thread.X; i < n {
				sum[i] = x[i] + y[i]
			}
		})
	}))
}

// BenchmarkGEMM times a batch of multiplications: 1,024 at N=16, 64 at N=64 and 4 at N=256.
func BenchmarkGEMM(b *testing.B) {
	for _, n := range []int{16, 64, 256} {
		products := make([]*product.Product[float32], 1<<18/(n*n))
		for i := range products {
			products[i] = product.Random[float32](n, uint64(i))
		}
		compute := func(lo, hi int) {
			for _, p := range products[lo:hi] {
				p.Compute(0, p.Tiles())
			}
		}
		repeat(b, count(n), serial, func() { compute(0, len(products)) })
		repeat(b, count(n), goroutines, func() {
			var wg sync.WaitGroup
			for i := range products {
				wg.Go(func() { compute(i, i+1) })
			}
			wg.Wait()
		})
		for _, im := range []impl{spindle, spindle.as("spindle-one-at-a-time")} {
			lazily(b, count(n), im, func() func() {
				streams := make([]*stream.Stream, pool.Default().Size())
				for i := range streams {
					streams[i] = stream.New()
				}
				return func() { multiplyAll(b, products, streams, im.name != spindle.name) }
			})
		}
	}
}

func multiplyAll(b *testing.B, products []*product.Product[float32], streams []*stream.Stream, waitForEach bool) {
	for i, p := range products {
		launch, err := p.Launch(streams[i%len(streams)])
		if must(b, err); waitForEach {
			must(b, launch.Wait(context.Background()))
		}
	}
	for _, s := range streams {
		must(b, s.Synchronize(context.Background()))
	}
}

// BenchmarkLaunchAndWait waits for each launch of a 5 µs kernel at once.
func BenchmarkLaunchAndWait(b *testing.B) {
	const blocks = 16
	each, name := work.Steps(5*us)/blocks, size(5*us)
	body := func(lo, hi int) {
		for range hi - lo {
			work.Burn(each)
		}
	}
	repeat(b, name, serial, func() { body(0, blocks) })
	repeat(b, name, spindle.as("spindle-for"), func() { parallel.For(blocks, body) })
	onSpindle(b, name, func() func() {
		s, kernel := stream.New(), func(*stream.Block) { work.Burn(each) }
		return func() {
			h, err := s.Launch(stream.Config{Grid: stream.Size1(blocks)}, kernel)
			must(b, err)
			must(b, h.Wait(context.Background()))
		}
	})
}
