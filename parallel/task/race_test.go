package task_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/split"
	"github.com/spindle/spindle/internal/testkit"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/parallel/task"
)

// Under the race detector a loop may start a goroutine of its own, which must count as a worker.
func TestALoopInATaskMayWaitAndCloseOnAnyGoroutine(t *testing.T) {
	split.Expose = host.Race
	defer func() { split.Expose = false }()
	p := testkit.Pool(t, 2)
	g, meet := task.NewGroup(t.Context(), task.On(p)), testkit.Barrier(2)
	second := func(fn func()) {
		parallel.Do(2, func(id, _ int) {
			if id == 1 {
				fn()
			}
		}, parallel.On(p))
	}
	for range 2 {
		spawn(g, func() {
			meet()
			second(func() {
				_, err := spawn(g, func() {}).Wait(t.Context())
				assert.NoError(t, err)
			})
		})
	}
	require.NoError(t, g.Wait(t.Context()))
	spawn(g, func() { second(p.Close) })
	require.NoError(t, g.Wait(t.Context()))
}
