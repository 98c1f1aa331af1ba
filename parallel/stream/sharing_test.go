package stream_test

import (
	"context"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/testkit"
	"github.com/spindle/spindle/parallel/stream"
	"github.com/spindle/spindle/parallel/task"
	"github.com/spindle/spindle/pool"
)

func TestAnUrgentLaunchGetsWorkersAsBlocksEnd(t *testing.T) {
	on := stream.On(testkit.Pool(t, 4))
	var low, high testkit.Peak
	var ran [2000]atomic.Int32
	var done atomic.Int32
	var over atomic.Bool
	long := launch(stream.New(on, stream.Priority(pool.Low)), len(ran), func(b *stream.Block) {
		low.Add(1)
		if ran[b.Index.X].Inc(); !over.Load() {
			time.Sleep(time.Millisecond)
		}
		done.Inc()
		low.Add(-1)
	})
	testkit.Until(func() bool { return done.Load() > 20 })
	before := done.Load()
	require.NoError(t, launch(stream.New(on, stream.Priority(pool.High)), 16, func(*stream.Block) {
		high.Add(1)
		time.Sleep(time.Millisecond)
		high.Add(-1)
	}).Wait(t.Context()))
	assert.Less(t, done.Load()-before, int32(200))
	over.Store(true)
	require.NoError(t, long.Wait(t.Context()))
	assert.Greater(t, high.Most, int64(1))
	for i := range ran {
		require.Equal(t, int32(1), ran[i].Load())
	}
}

func TestAStreamGetsItsShareBesideBusyTasks(t *testing.T) {
	p := testkit.Pool(t, 2)
	s, g := stream.New(stream.On(p)), task.NewGroup(t.Context(), task.On(p))
	var tasks, launches atomic.Int32
	const wanted = 200
	var again func(*task.Task) error
	again = func(*task.Task) error {
		testkit.Spin(50 * time.Microsecond)
		if tasks.Inc(); launches.Load() < wanted {
			return g.Go(again)
		}
		return nil
	}
	for range wanted {
		host(s, func() { testkit.Spin(50 * time.Microsecond); launches.Inc() })
	}
	for range 1000 {
		require.NoError(t, g.Go(again))
	}
	require.NoError(t, g.Wait(t.Context()))
	assert.Less(t, tasks.Load(), int32(1000+50*wanted))
}

// countingContext counts how often a waiter wakes, since each time it asks for the error.
type countingContext struct {
	context.Context //nolint:containedctx // It is one.
	asked           *atomic.Int64
}

func (c countingContext) Err() error { c.asked.Inc(); return c.Context.Err() }

func TestEachWaiterWakesOnlyForItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const waiters = 1000
		s := stream.New()
		var asked atomic.Int64
		var wg sync.WaitGroup
		for i := range waiters {
			h := host(s, func() { time.Sleep(time.Second) })
			wg.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(1+i%2*4)*time.Duration(i+1)*time.Second/2)
				defer cancel()
				assert.Equal(t, i%2 == 1, h.Wait(countingContext{ctx, &asked}) == nil)
			})
		}
		wg.Wait()
		assert.Less(t, asked.Load(), int64(10*waiters))
	})
}

func TestDroppedStreamsAreCollectedOnceTheirErrorIsHeard(t *testing.T) {
	fail := func(s *stream.Stream, buffer *[1 << 16]byte) {
		require.Error(t, launch(s, 1, func(*stream.Block) { panic(buffer) }).Wait(context.Background()))
	}
	testkit.Collected(func(buffer *[1 << 16]byte) { fail(stream.New(), buffer) })
	testkit.Collected(func(buffer *[1 << 16]byte) {
		synctest.Test(t, func(*testing.T) { fail(stream.Default(), buffer) })
	})
}

func TestADroppedStreamKeepsAnErrorThatNobodyHasHad(t *testing.T) {
	h := accepted(stream.New().Host(func() error { return errBoom }))
	testkit.Until(func() bool { return h.State() == stream.Failed })
	runtime.GC()
	require.ErrorIs(t, stream.SynchronizeAll(t.Context()), errBoom)
}
