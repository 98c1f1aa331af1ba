package parallel_test

import (
	"context"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/spindle/spindle/internal/testkit"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/parallel/stream"
	"github.com/spindle/spindle/parallel/task"
	"github.com/spindle/spindle/pool"
)

// Each shape has exactly as many bodies as the pool has workers, and none can end until all have started.
func TestNestedWorkFillsAWidePool(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under emulation")
	}
	ctx := context.Background()
	for name, shape := range map[string]func(p *pool.Pool, body func()){
		"few of many": func(p *pool.Pool, body func()) {
			parallel.Do(4, func(int, int) { parallel.Do(p.Size()/4, func(int, int) { body() }) }, parallel.On(p))
		},
		"many of few": func(p *pool.Pool, body func()) {
			parallel.Do(p.Size()/4, func(int, int) { parallel.Do(4, func(int, int) { body() }) }, parallel.On(p))
		},
		"tasks": func(p *pool.Pool, body func()) {
			g := task.NewGroup(ctx, task.On(p))
			for range 4 {
				assert.NoError(t, g.Go(func(*task.Task) error { parallel.Do(p.Size()/4, func(int, int) { body() }); return nil }))
			}
			assert.NoError(t, g.Wait(ctx))
		},
		"streams": func(p *pool.Pool, body func()) {
			for range 4 {
				_, err := stream.New(stream.On(p)).Launch(stream.Config{Grid: stream.Size1(p.Size() / 4)}, func(*stream.Block) { body() })
				assert.NoError(t, err)
			}
			assert.NoError(t, stream.SynchronizeAll(ctx))
		},
	} {
		for _, width := range []int{64, 256} {
			t.Run(fmt.Sprint(name, " ", width), func(t *testing.T) {
				defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(width))
				p := testkit.Pool(t, width)
				for range 3 {
					var running testkit.Peak
					full, began := make(chan struct{}), time.Now()
					shape(p, func() {
						if running.Add(1) == int64(width) {
							close(full)
						}
						select {
						case <-full:
						case <-time.After(3*time.Second - time.Since(began)):
						}
						time.Sleep(10 * time.Millisecond) // Or the last to start would be brief, and rightly not be shared next time.
						running.Add(-1)
					})
					assert.Equal(t, int64(width), running.Most)
				}
			})
		}
	}
}
