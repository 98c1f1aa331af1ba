package task_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/testkit"
	"github.com/spindle/spindle/parallel/task"
	"github.com/spindle/spindle/pool"
)

type stack = task.Stack[int, int]

func fib(s *stack, n int) int {
	if n < 2 {
		return n
	}
	s.Fork(n - 2)
	return fib(s, n-1) + s.Join()
}

// eightWay returns a function that splits n into leaves, and checks the order of the joins.
func eightWay(leaf func()) func(*stack, int) int {
	return func(s *stack, n int) (total int) {
		if n <= 1 {
			for range n {
				leaf()
			}
			return n
		}
		for i := range 8 {
			s.Fork(n*(i+1)/8 - n*i/8)
		}
		for i := 7; i >= 0; i-- {
			if total += s.Join(); total != n-n*i/8 {
				panic("a Join returned another fork's result")
			}
		}
		return total
	}
}

func TestRecurseMatchesSerial(t *testing.T) {
	for _, workers := range []int{1, 2, 32} {
		testkit.EachMode(t, workers, func(t *testing.T, p *pool.Pool) {
			assert.Equal(t, 121_393, task.Recurse(fib, 26, task.On(p)))
			for _, n := range []int{0, 1, 9, 5003} {
				assert.Equal(t, n, task.Recurse(eightWay(runtime.Gosched), n, task.On(p)))
			}
		})
	}
}

func TestLongLeavesUseEveryWorker(t *testing.T) {
	cost.Forget()
	assert.Equal(t, 8, task.Recurse(eightWay(testkit.Barrier(8)), 8, task.On(testkit.Pool(t, 8))))
}

func TestRecursePanicsAfterAllCallsHaveEnded(t *testing.T) {
	on := task.On(testkit.Pool(t, 6))
	for culprit := range int32(30) {
		var leaves, running atomic.Int32
		run := func(fail func()) {
			leaves.Store(0)
			task.Recurse(eightWay(func() {
				running.Inc()
				defer running.Dec()
				if time.Sleep(20 * time.Microsecond); leaves.Inc() == culprit+1 {
					fail()
				}
			}), 1e6, on)
		}
		if culprit%2 == 0 {
			assert.Equal(t, "leaf", testkit.Recovered(func() { run(func() { panic("leaf") }) }).(*pool.Panic).Value)
		} else {
			assert.True(t, testkit.Exits(func() { run(runtime.Goexit) }))
		}
		assert.Zero(t, running.Load())
		assert.Less(t, leaves.Load(), int32(1e5))
	}
}

func TestUnbalancedForks(t *testing.T) {
	testkit.Misuse(t, "Join without a Fork", func() { task.Recurse(func(s *stack, _ int) int { return s.Join() }, 0) })
	testkit.Misuse(t, "without joining", func() {
		task.Recurse(func(s *stack, n int) int {
			if n > 0 {
				s.Fork(0)
			}
			return 0
		}, 1)
	})
}
