package sched_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"

	"github.com/spindle/spindle/affinity"
	"github.com/spindle/spindle/internal/testkit"
	"github.com/spindle/spindle/parallel/task"
	"github.com/spindle/spindle/pool"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// submit runs fn on one of the pool's workers, with nobody waiting.
func submit(p *pool.Pool, priority pool.Priority, fn func()) {
	_ = task.NewGroup(context.Background(), task.On(p)).Go(func(*task.Task) error { fn(); return nil }, task.Priority(priority))
}

func TestTwoPinnedPoolsSpreadOut(t *testing.T) {
	if len(testkit.NeedPinning(t)) < 2 {
		t.Skip("needs two CPUs")
	}
	where := make(chan int)
	for range 2 {
		submit(testkit.Pool(t, 1, pool.Pinned(affinity.Spread)), pool.Regular, func() { where <- affinity.Current() })
	}
	assert.NotEqual(t, <-where, <-where) //nolint:testifylint // Two receives.
}

func TestSubmissionsAcrossTheSpinLimitAllRun(t *testing.T) {
	testkit.EachMode(t, 2, func(_ *testing.T, p *pool.Pool) {
		ran := make(chan struct{})
		for gap := range 400 {
			submit(p, pool.Priority(gap%3-1), func() { ran <- struct{}{} })
			<-ran
			testkit.Spin(time.Duration(gap) * time.Microsecond / 2)
		}
	})
}

func TestAJobGetsTheNextSlotThatIsReleased(t *testing.T) {
	p := testkit.Pool(t, 2)
	var slot [1]pool.Slot
	require.Equal(t, 1, p.TryAcquire(slot[:]))
	meet := testkit.Barrier(3)
	for range 2 {
		submit(p, pool.Regular, meet)
	}
	time.Sleep(time.Millisecond)
	slot[0].Release()
	meet()
}

func TestCloseFinishesWhatItsTasksStart(t *testing.T) {
	p := testkit.Pool(t, 3)
	var runs atomic.Int32
	for range 100 {
		submit(p, pool.Low, func() {
			time.Sleep(50 * time.Microsecond)
			assert.NoError(t, task.NewGroup(t.Context()).Go(func(*task.Task) error { runs.Inc(); return nil }))
		})
	}
	p.Close()
	assert.Equal(t, int32(100), runs.Load())
}
