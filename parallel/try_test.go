package parallel_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/testkit"
	"github.com/spindle/spindle/parallel"
)

func TestTryStopsAHugeRange(t *testing.T) {
	boom := errors.New("boom")
	for _, workers := range []int{1, 4} {
		for _, want := range []error{boom, context.Canceled} {
			ctx, cancel := context.WithCancel(t.Context())
			var done atomic.Int64
			err := parallel.Try(ctx, parallel.N(math.MaxInt), func(_ int, x R) error {
				for range x.All() {
					if done.Inc() == 100_000 {
						if errors.Is(want, boom) {
							return boom
						}
						cancel()
					}
				}
				return nil
			}, parallel.On(testkit.Pool(t, 4)), parallel.Workers(workers))
			cancel()
			require.ErrorIs(t, err, want)
			assert.Less(t, done.Load(), int64(1<<30))
		}
	}
}

func TestTryCoversTheRangeOrRunsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var done atomic.Int32
	body := func(_ int, x R) error { done.Add(int32(x.Len())); return nil }
	require.NoError(t, parallel.Try(ctx, span(0, 3000, 3), body))
	cancel()
	require.ErrorIs(t, parallel.Try(ctx, parallel.N(5), body), context.Canceled)
	assert.Equal(t, int32(1000), done.Load())
}

// labelledWorkers counts the workers' goroutines that carry the test's label.
func labelledWorkers(t *testing.T) (n int) {
	var out bytes.Buffer
	assert.NoError(t, pprof.Lookup("goroutine").WriteTo(&out, 1))
	for stack := range strings.SplitSeq(out.String(), "\n\n") {
		if strings.Contains(stack, `"request":"42"`) && strings.Contains(stack, "(*Worker).live") {
			n++
		}
	}
	return n
}

func TestLabelsApplyToOneCallOnly(t *testing.T) {
	p := testkit.Pool(t, 2)
	pprof.Do(t.Context(), pprof.Labels("request", "42"), func(ctx context.Context) {
		together := allAtOnce(2)
		require.NoError(t, parallel.Try(ctx, parallel.N(2), func(worker int, _ R) error {
			if together(worker); worker == 1 {
				assert.Equal(t, 1, labelledWorkers(t))
			}
			return nil
		}, parallel.On(p), fresh()))
		assert.Zero(t, labelledWorkers(t))
		fullWidth(testkit.Pool(t, 2), func(int) { assert.Zero(t, labelledWorkers(t), "workers do not inherit labels") })
	})
}

func TestTryStopsWithinALongRow(t *testing.T) {
	on, long := parallel.On(testkit.Pool(t, 2)), parallel.N(1<<20)
	for _, rows := range []R{parallel.N(2), parallel.N(100)} {
		ctx, cancel := context.WithCancel(t.Context())
		var done atomic.Int64
		visit := func(cells int) error {
			if done.Add(int64(cells)) > 100 {
				cancel()
			}
			testkit.Spin(time.Duration(cells) * time.Microsecond)
			return nil
		}
		require.ErrorIs(t, parallel.Try2D(ctx, rows, long, func(_ int, x, y R) error { return visit(x.Len() * y.Len()) }, on), context.Canceled)
		assert.Less(t, done.Load(), int64(1<<16))
	}
}

func TestTryCoversBoxesOrReturnsTheError(t *testing.T) {
	on, boom := parallel.On(testkit.Pool(t, 5)), errors.New("boom")
	for _, opt := range []parallel.Option{fresh(), parallel.Tile(2, 2, 4), parallel.Grain(20), parallel.Align(4)} {
		var counts [3][5][17]int
		require.NoError(t, parallel.Try3D(t.Context(), parallel.N(3), span(4, -1, -1), parallel.N(17), func(_ int, x, y, z R) error {
			for i := range x.All() {
				for j := range y.All() {
					for k := range z.All() {
						counts[i][j][k]++
					}
				}
			}
			return nil
		}, on, opt))
		assert.Equal(t, 3*5*17, strings.Count(fmt.Sprint(counts), "1"))
		require.ErrorIs(t, parallel.Try3D(t.Context(), parallel.N(3), parallel.N(5), parallel.N(7), func(int, R, R, R) error { return boom }, on, opt), boom)
	}
}

func TestTryTakesNoSlowFirstPieceForASetUp(t *testing.T) {
	done := 0
	err := parallel.Try(lateTimer{t.Context(), time.Now().Add(20 * time.Millisecond)}, parallel.N(8000), func(_ int, x R) error {
		if done == 0 {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(time.Duration(x.Len()) * time.Millisecond)
		done += x.Len()
		return nil
	}, parallel.Workers(1))
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.LessOrEqual(t, done, 21)
}

func TestTryReadsItsDeadlineAfterEachPieceThatFollowsCheapOnes(t *testing.T) {
	const n, cheap, life = 4096, 1000, 20 * time.Millisecond
	for _, opt := range []parallel.Option{fresh(), parallel.Tile(1)} {
		slow, reached := 0, 0
		err := parallel.Try(lateTimer{t.Context(), time.Now().Add(life)}, parallel.N(n), func(_ int, x R) error {
			if reached = x.Stop; reached > cheap {
				slow++
				time.Sleep(life)
			}
			return nil
		}, parallel.Workers(1), opt)
		assert.Equal(t, reached < n, errors.Is(err, context.DeadlineExceeded), "where calls are slow enough to pass for a set-up, one piece may end the range")
		assert.LessOrEqual(t, slow, 1)
	}
}

func TestAPanicInTryStopsThePartsOfOtherPieces(t *testing.T) {
	var panicked atomic.Bool
	var late atomic.Int32
	testkit.Recovered(func() {
		_ = parallel.Try(t.Context(), parallel.N(1_000_000), func(worker int, x R) error {
			if worker == 0 && x.Start > 200 && !panicked.Swap(true) {
				panic("boom")
			}
			if time.Sleep(time.Duration(x.Len()) * 100 * time.Microsecond); panicked.Load() {
				late.Inc()
			}
			return nil
		}, parallel.On(testkit.Pool(t, 2)), fresh())
	})
	assert.Less(t, late.Load(), int32(100))
}
