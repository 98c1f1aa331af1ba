package affinity_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle/spindle/affinity"
	"github.com/spindle/spindle/internal/testkit"
)

func TestRunRunsOnTheCPU(t *testing.T) {
	for _, cpu := range testkit.NeedPinning(t) {
		where := make(chan int)
		go affinity.Run(cpu.ID, func(err error) {
			assert.NoError(t, err)
			where <- affinity.Current()
		})
		assert.Equal(t, cpu.ID, <-where)
	}
}

func TestRunReportsARefusal(t *testing.T) {
	result := make(chan error)
	go affinity.Run(60000, func(err error) { result <- err })
	require.ErrorContains(t, <-result, "bind")
}

func TestRunLetsABubblesClockJump(t *testing.T) {
	cpu := testkit.NeedPinning(t)[0].ID
	synctest.Test(t, func(*testing.T) {
		affinity.Run(cpu, func(error) { time.Sleep(100_000 * time.Hour) })
	})
}

func TestListIsChecked(t *testing.T) {
	cpus := []affinity.CPU{{ID: 2}, {ID: 5}}
	ids, err := affinity.List(5, 2).Order(cpus, nil)
	require.NoError(t, err)
	assert.Equal(t, []int{5, 2}, ids)
	_, err = affinity.List(3).Order(cpus, nil)
	require.ErrorContains(t, err, "CPU 3")
	_, err = affinity.List().Order(cpus, nil)
	require.ErrorContains(t, err, "empty")
}

func ExamplePolicy_Order() {
	// Two cores with two threads each. Use affinity.Allowed for the real ones.
	cpus := []affinity.CPU{{ID: 0, Core: 0}, {ID: 1, Core: 0}, {ID: 2, Core: 2}, {ID: 3, Core: 2}}
	fmt.Println(affinity.Spread.Order(cpus, nil))
	// Output: [0 2 1 3] <nil>
}
