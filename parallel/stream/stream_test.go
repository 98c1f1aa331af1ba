package stream_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"
	"pgregory.net/rapid"

	"github.com/spindle/spindle/internal/sched"
	"github.com/spindle/spindle/internal/testkit"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/parallel/stream"
	"github.com/spindle/spindle/parallel/task"
	"github.com/spindle/spindle/pool"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var errBoom = errors.New("boom")

func accepted(h stream.Handle, err error) stream.Handle {
	if err != nil {
		panic(err)
	}
	return h
}

func launch(s *stream.Stream, blocks int, kernel func(*stream.Block)) stream.Handle {
	return accepted(s.Launch(stream.Config{Grid: stream.Size1(blocks)}, kernel))
}

func host(s *stream.Stream, fn func()) stream.Handle {
	return accepted(s.Host(func() error { fn(); return nil }))
}

func TestEveryThreadOfEveryBlockOnce(t *testing.T) {
	testkit.EachMode(t, 5, func(t *testing.T, p *pool.Pool) {
		s := stream.New(stream.On(p))
		var counts [4][5][3][2][1][7]int
		for range 3 {
			accepted(s.Launch(stream.Config{Grid: stream.Size3(3, 5, 4), Block: stream.Size3(7, 1, 2)}, func(b *stream.Block) {
				assert.Equal(t, stream.Dim{X: 3, Y: 5, Z: 4}, b.Grid)
				b.Phase(func(th stream.Dim) { counts[b.Index.Z][b.Index.Y][b.Index.X][th.Z][th.Y][th.X]++ })
			}))
		}
		require.NoError(t, s.Synchronize(t.Context()))
		assert.Equal(t, 4*5*3*2*7, strings.Count(fmt.Sprint(counts), "3"))
	})
}

func TestTheNextLaunchSeesTheSlowestBlock(t *testing.T) {
	s := stream.New(stream.On(testkit.Pool(t, 4)))
	written := make([]int, 64)
	launch(s, 64, func(b *stream.Block) {
		if b.Index.X == 0 {
			time.Sleep(5 * time.Millisecond)
		}
		written[b.Index.X] = 1
	})
	require.NoError(t, launch(s, 64, func(b *stream.Block) { assert.Equal(t, 1, written[63-b.Index.X]) }).Wait(t.Context()))
}

func TestSharedMemoryIsZeroedAndPrivate(t *testing.T) {
	s := stream.New(stream.On(testkit.Pool(t, 4)))
	launch(s, 200, func(b *stream.Block) {
		if b.Index.X%2 == 0 {
			stream.Shared[string](b, 2)[1] = "other type first"
		}
		n := b.Index.X%7 + 1
		first, second := stream.Shared[int](b, n), stream.Shared[int](b, n)
		assert.Equal(t, make([]int, n), first)
		first[n-1], second[n-1] = b.Index.X, -1
		time.Sleep(10 * time.Microsecond)
		assert.Equal(t, b.Index.X, first[n-1])
	})
	require.NoError(t, s.Synchronize(t.Context()))
}

func TestRandomStreamsAndEventsMatchASerialOrder(t *testing.T) {
	pools := rapid.SampledFrom([]*pool.Pool{testkit.Pool(t, 1), testkit.Pool(t, 2), testkit.Pool(t, 9)})
	rapid.Check(t, func(t *rapid.T) {
		const count, width = 4, 16
		var streams [count]*stream.Stream
		for i := range streams {
			streams[i] = stream.New(stream.On(pools.Draw(t, "pool")), stream.Priority(pool.Priority(i%3-1)))
		}
		var got, want [count][width]uint32
		for step, pair := range rapid.SliceOfN(rapid.IntRange(0, count*count-1), 0, 100).Draw(t, "steps") {
			to, from := pair/count, pair%count
			snapshot := new([width]uint32)
			host(streams[from], func() { *snapshot = got[from] })
			require.NoError(t, streams[to].WaitFor(streams[from].Record()))
			launch(streams[to], width, func(b *stream.Block) {
				i := b.Index.X
				got[to][i] = 31*got[to][i] + snapshot[(i+1)%width] + uint32(step+i)
			})
			old := want[from]
			for i := range width {
				want[to][i] = 31*want[to][i] + old[(i+1)%width] + uint32(step+i)
			}
		}
		require.NoError(t, stream.SynchronizeAll(t.Context()))
		require.Equal(t, want, got)
	})
}

func TestHandleStates(t *testing.T) {
	s, gate := stream.New(), make(chan struct{})
	first, second := host(s, func() { <-gate }), launch(s, 0, func(*stream.Block) { t.Error("ran") })
	testkit.Until(func() bool { return first.State() == stream.Running })
	assert.Equal(t, "pending", second.State().String())
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	require.ErrorIs(t, second.Wait(ctx), context.DeadlineExceeded)
	close(gate)
	require.NoError(t, second.Wait(t.Context()))
	assert.Equal(t, stream.Done, first.State())
}

func TestManyWaitersForDifferentItems(t *testing.T) {
	s := stream.New(stream.On(testkit.Pool(t, 2)))
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for i := range 100 {
				ran := false
				assert.NoError(t, host(s, func() { testkit.Spin(time.Duration(i) * time.Microsecond / 4); ran = true }).Wait(t.Context()))
				assert.True(t, ran)
			}
		})
	}
	wg.Wait()
}

func TestBadLaunchesAreRefusedByName(t *testing.T) {
	p := testkit.Pool(t, 1)
	s, kernel := stream.New(stream.On(p)), func(*stream.Block) { t.Error("ran") }
	for want, c := range map[string]stream.Config{
		"grid size {X:-1 Y:0 Z:1} is negative":  {Grid: stream.Size2(-1, 0)},
		"block size {X:1 Y:1 Z:-2} is negative": {Block: stream.Size3(1, 1, -2)},
		"overflows":                             {Grid: stream.Size2(math.MaxInt, 2)},
	} {
		_, err := s.Launch(c, kernel)
		require.ErrorContains(t, err, want)
	}
	_, err := s.Launch(stream.Config{}, nil)
	require.ErrorContains(t, err, "kernel is nil")
	require.ErrorContains(t, s.WaitFor(stream.Event{}), "not recorded")
	p.Close()
	_, err = s.Launch(stream.Config{}, kernel)
	require.ErrorIs(t, err, task.ErrClosed)
	require.ErrorIs(t, s.Record().Err(), task.ErrClosed)
}

func TestFailureSkipsDependentsUntilSynchronised(t *testing.T) {
	for want, fail := range map[error]func(){errBoom: func() { panic(errBoom) }, pool.ErrGoexit: runtime.Goexit} {
		on := stream.On(testkit.Pool(t, 3))
		failing, dependent, other := stream.New(on), stream.New(on), stream.New(on)
		never := func(*stream.Block) { t.Error("ran") }
		before := host(failing, func() {})
		failed, skipped := launch(failing, 9, func(*stream.Block) { fail() }), launch(failing, 1, never)
		require.NoError(t, dependent.WaitFor(failing.Record()))
		downstream := launch(dependent, 1, never)
		require.NoError(t, host(other, func() {}).Wait(t.Context()))

		require.ErrorIs(t, failing.Synchronize(t.Context()), want)
		require.ErrorIs(t, stream.SynchronizeAll(t.Context()), want)
		require.NoError(t, host(failing, func() {}).Wait(t.Context()))
		require.NoError(t, stream.SynchronizeAll(t.Context()))
		require.NoError(t, before.Err())
		for _, h := range []stream.Handle{failed, skipped, downstream} {
			assert.Equal(t, stream.Failed, h.State())
			require.ErrorIs(t, h.Err(), want)
		}
	}
}

func TestEventsAndFuturesDependOnEachOther(t *testing.T) {
	s, g := stream.New(stream.On(testkit.Pool(t, 1))), task.NewGroup(t.Context(), task.On(testkit.Pool(t, 1)))
	var trail []string
	start := s.Record()
	host(s, func() { time.Sleep(2 * time.Millisecond); trail = append(trail, "stream") })
	require.NoError(t, s.WaitFor(task.Spawn(g, func(*task.Task) (int, error) {
		trail = append(trail, "task")
		return 0, nil
	}, task.After(s.Record()))))
	host(s, func() { trail = append(trail, "stream") })
	end := s.Record()
	_, err := end.Wait(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"stream", "task", "stream"}, trail)
	took, err := end.Since(start)
	require.NoError(t, err)
	assert.GreaterOrEqual(t, took, 2*time.Millisecond)
}

func TestStreamsTakeTurnsByPriority(t *testing.T) {
	on, gate := stream.On(testkit.Pool(t, 1)), make(chan struct{})
	blocker := host(stream.New(on), func() { <-gate })
	testkit.Until(func() bool { return blocker.State() == stream.Running })
	var order []byte
	for i, p := range []pool.Priority{pool.Low, pool.Regular, pool.Regular, pool.High} {
		s := stream.New(on, stream.Priority(p))
		for range 3 {
			host(s, func() { time.Sleep(time.Millisecond); order = append(order, "LabH"[i]) })
		}
	}
	close(gate)
	require.NoError(t, stream.SynchronizeAll(t.Context()))
	assert.Equal(t, "HHHabababLLL", string(order))
}

func TestLoopsInTasksInStreamsOnOneWorker(t *testing.T) {
	p := testkit.Pool(t, 1)
	var leaves atomic.Int32
	var descend func(depth int)
	descend = func(depth int) {
		if depth == 0 {
			leaves.Inc()
			return
		}
		s := stream.New(stream.On(p))
		launch(s, 1, func(*stream.Block) {
			assert.ErrorIs(t, s.Synchronize(t.Context()), task.ErrSelfWait)
			g := task.NewGroup(t.Context(), task.On(p))
			assert.NoError(t, g.Go(func(*task.Task) error {
				parallel.Do(2, func(int, int) { descend(depth - 1) }, parallel.On(p))
				return nil
			}))
			assert.NoError(t, g.Wait(t.Context()))
		})
		assert.NoError(t, s.Synchronize(t.Context()))
	}
	descend(8)
	assert.Equal(t, int32(256), leaves.Load())
}

func TestAProducerFarAheadIsSlowed(t *testing.T) {
	s := stream.New(stream.On(testkit.Pool(t, 1)))
	var ran atomic.Int64
	var lead int64
	kernel := func(*stream.Block) { testkit.Spin(500 * time.Nanosecond); ran.Inc() }
	for i := range int64(10 * sched.ValveLimit) {
		launch(s, 1, kernel)
		lead = max(lead, i-ran.Load())
	}
	require.NoError(t, s.Synchronize(t.Context()))
	assert.Less(t, lead, int64(5*sched.ValveLimit))
}

func TestLaunchesNeitherAllocateNorLeak(t *testing.T) {
	s := stream.New(stream.On(testkit.Pool(t, 3)))
	testkit.Collected(func(buffer *[1 << 16]byte) { launch(s, 9, func(b *stream.Block) { buffer[b.Index.X]++ }) })
	kernel := func(b *stream.Block) { stream.Shared[float32](b, 64) }
	testkit.NoAllocs(t, "Launch", func() { _ = launch(s, 64, kernel).Wait(context.Background()) })
}

func TestTheDefaultStreamAndSynctestBubbles(t *testing.T) {
	for range 2 {
		synctest.Test(t, func(t *testing.T) {
			start := stream.Default().Record()
			host(stream.Default(), func() { time.Sleep(time.Hour) })
			end := stream.Default().Record()
			require.NoError(t, stream.SynchronizeAll(t.Context()))
			took, err := end.Since(start)
			require.NoError(t, err)
			assert.Equal(t, time.Hour, took)
		})
		require.NoError(t, host(stream.Default(), func() {}).Wait(t.Context()))
	}
}

func TestWorkSkippedDuringAnotherSynchronizeIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := stream.New()
		accepted(s.Host(func() error { time.Sleep(time.Minute); return errBoom }))
		first := make(chan error)
		go func() { first <- s.Synchronize(t.Context()) }()
		time.Sleep(time.Second)
		host(s, func() { t.Error("ran") })
		require.ErrorIs(t, <-first, errBoom)
		require.ErrorIs(t, s.Synchronize(t.Context()), errBoom)
		require.NoError(t, s.Synchronize(t.Context()))
	})
}

func TestSlowItemsDoNotLetAProducerRunAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := stream.New()
		var ran atomic.Int64
		for i := range int64(6 * sched.ValveLimit) {
			host(s, func() { time.Sleep(250 * time.Millisecond); ran.Inc() })
			require.Less(t, i-ran.Load(), int64(5*sched.ValveLimit))
		}
		require.NoError(t, s.Synchronize(t.Context()))
	})
}

func TestParallelBubblesHaveTheirOwnStreams(t *testing.T) {
	for i := range 4 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				mine := fmt.Errorf("bubble %d", i)
				for range 100 {
					accepted(stream.Default().Host(func() error { time.Sleep(time.Second); return mine }))
					require.EqualError(t, stream.SynchronizeAll(t.Context()), mine.Error())
				}
			})
		})
	}
}
