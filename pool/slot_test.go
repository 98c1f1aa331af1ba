package pool_test

import (
	"errors"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"

	"github.com/spindle/spindle/callable"
	"github.com/spindle/spindle/internal/testkit"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/pool"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type call func(worker int)

func (c call) Call(worker int) { c(worker) }

// onWorkers runs fn on all of a pool's workers at once.
func onWorkers(t *testing.T, p *pool.Pool, fn func(worker int)) {
	t.Helper()
	slots := make([]pool.Slot, p.Size()-1)
	require.Equal(t, len(slots), p.TryAcquire(slots))
	meet := testkit.Barrier(p.Size())
	for i := range slots {
		defer slots[i].Release()
		slots[i].Fill(call(func(worker int) { meet(); fn(worker) }))
	}
	meet()
	for i := range slots {
		slots[i].Wait()
	}
}

func TestACallableKeepsItsWorkOnTheSlotsPool(t *testing.T) {
	pool.SetDefault(testkit.Pool(t, 2))
	defer pool.SetDefault(nil)
	p := testkit.Pool(t, 2)
	library := func(int) { parallel.For(4, func(int, int) {}) }
	onWorkers(t, p, library)
	for range 100 { // Wait runs most of these itself.
		var slots [1]pool.Slot
		testkit.Until(func() bool { return p.TryAcquire(slots[:]) == 1 })
		slots[0].Fill(call(library))
		slots[0].Wait()
		slots[0].Release()
	}
	assert.Zero(t, pool.Default().Stats())
}

func TestEachFillRunsOnceWhateverTheGap(t *testing.T) {
	testkit.EachMode(t, 3, func(t *testing.T, p *pool.Pool) {
		var slots [2]pool.Slot
		require.Equal(t, 2, p.TryAcquire(slots[:]))
		var runs [3]int
		const rounds = 300
		for round := range rounds {
			for i := range slots {
				slots[i].Fill(call(func(worker int) { runs[worker]++ }))
			}
			// Wait would take a fill back, and so hide a lost wake.
			for round%2 == 0 && !slots[0].Done() {
				runtime.Gosched()
			}
			slots[0].Wait()
			slots[1].Wait()
			testkit.Spin(time.Duration(round) * time.Microsecond / 2)
		}
		assert.Equal(t, [3]int{0, rounds, rounds}, runs)
	})
}

func TestAcquireIsExclusive(t *testing.T) {
	p := testkit.Pool(t, 4)
	var first, second [8]pool.Slot
	assert.Equal(t, 2, p.TryAcquire(first[:2]))
	assert.Equal(t, 1, p.TryAcquire(second[:]))
	assert.Zero(t, p.TryAcquire(second[1:]))
	first[0].Release()
	first[0].Release()
	assert.Equal(t, 1, p.TryAcquire(second[1:]))
}

func TestTakeBackMeansNeverRun(t *testing.T) {
	var slot [1]pool.Slot
	require.Equal(t, 1, testkit.Pool(t, 2).TryAcquire(slot[:]))
	runs, revoked := 0, 0
	for i := range 5000 {
		slot[0].Fill(call(func(int) { runs++ }))
		if i%8 == 0 {
			runtime.Gosched()
		}
		if slot[0].TakeBack() {
			revoked++
		}
		slot[0].Wait()
	}
	assert.Equal(t, 5000, runs+revoked)
}

func TestPanicAndGoexitLeaveThePoolWhole(t *testing.T) {
	testkit.EachMode(t, 4, func(t *testing.T, p *pool.Pool) {
		boom := errors.New("boom")
		got := testkit.Recovered(func() { onWorkers(t, p, func(int) { panic(boom) }) }).(*pool.Panic)
		require.ErrorIs(t, got, boom)
		assert.Contains(t, got.Error(), "(*Worker).live")
		assert.True(t, testkit.Exits(func() { onWorkers(t, p, func(int) { runtime.Goexit() }) }))
		var ids atomic.Int32
		onWorkers(t, p, func(worker int) { ids.Add(1 << worker) })
		assert.Equal(t, int32(0b1110), ids.Load())
	})
}

func TestSlotMisuse(t *testing.T) {
	p, nothing := testkit.Pool(t, 2), call(func(int) {})
	var slot [1]pool.Slot
	testkit.Misuse(t, "holds no worker", func() { slot[0].Fill(nothing) })
	p.TryAcquire(slot[:])
	testkit.Misuse(t, "call Release first", func() { p.TryAcquire(slot[:]) })
	testkit.Misuse(t, "callable is nil", func() { slot[0].Fill(nil) })
	slot[0].Fill(nothing)
	testkit.Misuse(t, "call Wait first", func() { slot[0].Fill(nothing) })
	slot[0].Release()
}

func TestSlotsDoNotAllocate(t *testing.T) {
	p, work := testkit.Pool(t, 2), &callable.Do{Body: func(int, int) {}}
	var slot [1]pool.Slot
	testkit.NoAllocs(t, "slot", func() {
		p.TryAcquire(slot[:])
		slot[0].Fill(work)
		slot[0].Wait()
		slot[0].Release()
	})
}

func ExamplePool_TryAcquire() {
	count := func(_ int, x callable.Range) int64 { return int64(x.Len()) }
	mine := &callable.ReduceInt64{X: callable.Range{Start: 0, Stop: 60, Inc: 1}, Body: count}
	theirs := &callable.ReduceInt64{X: callable.Range{Start: 60, Stop: 100, Inc: 1}, Body: count}

	var slots [1]pool.Slot
	if pool.Default().TryAcquire(slots[:]) == 1 {
		defer slots[0].Release()
		slots[0].Fill(theirs)
	} else {
		theirs.Call(0)
	}
	mine.Call(0)
	slots[0].Wait()
	fmt.Println(mine.Result + theirs.Result)
	// Output: 100
}
