package parallel_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"runtime/pprof"
	"strings"
	"testing"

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
