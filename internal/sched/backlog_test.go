package sched_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"

	"github.com/spindle/spindle/affinity"
	"github.com/spindle/spindle/internal/sched"
	"github.com/spindle/spindle/internal/testkit"
	"github.com/spindle/spindle/pool"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func engine(p *pool.Pool) *sched.Pool { return (*sched.Pool)(p) }

type job func(w *sched.Worker)

func (j job) Run(w *sched.Worker) sched.Job { j(w); return nil }

func TestTwoPinnedPoolsSpreadOut(t *testing.T) {
	if len(testkit.NeedPinning(t)) < 2 {
		t.Skip("needs two CPUs")
	}
	where := make(chan int)
	for range 2 {
		engine(testkit.Pool(t, 1, pool.Pinned(affinity.Spread))).Submit(job(func(*sched.Worker) { where <- affinity.Current() }), pool.Regular)
	}
	assert.NotEqual(t, <-where, <-where) //nolint:testifylint // Two receives.
}

func TestSubmissionsAcrossTheSpinLimitAllRun(t *testing.T) {
	testkit.EachMode(t, 2, func(_ *testing.T, p *pool.Pool) {
		ran := make(chan struct{})
		for gap := range 400 {
			engine(p).Submit(job(func(*sched.Worker) { ran <- struct{}{} }), pool.Priority(gap%3-1))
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
		engine(p).Submit(job(func(*sched.Worker) { meet() }), pool.Regular)
	}
	time.Sleep(time.Millisecond)
	slot[0].Release()
	meet()
}

func TestCloseFinishesTheBacklog(t *testing.T) {
	p := testkit.Pool(t, 3)
	var runs atomic.Int32
	for range 100 {
		engine(p).Submit(job(func(w *sched.Worker) {
			time.Sleep(50 * time.Microsecond)
			w.Push(job(func(*sched.Worker) { runs.Inc() }), pool.Regular)
		}), pool.Low)
	}
	p.Close()
	assert.Equal(t, int32(100), runs.Load())
}
