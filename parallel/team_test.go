package parallel

import (
	"math/bits"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spindle/spindle/internal/history"
	"github.com/spindle/spindle/internal/testkit"
)

func TestStartAndJoinCostLogP(t *testing.T) {
	for _, workers := range []int{4, 64, 256} {
		l, s := newLoop([]Option{On(testkit.Pool(t, workers))}, 1)
		before := make([]int, workers)
		for id := range min(workers, len(l.shares)) {
			if share := l.shares[id].Load(); share != nil {
				before[id] = share.handOffs
			}
		}
		history.Forget()
		meet := testkit.Barrier(workers)
		l.run(doKernel(func(int, int) { meet() }), 1, l.line(N(workers), workers, s), workers)

		levels, total := bits.Len(uint(workers))-1, 0
		for id := range workers {
			operations := l.shares[id].Load().handOffs - before[id]
			assert.LessOrEqual(t, operations, 2*levels)
			total += operations
		}
		assert.Equal(t, 2*levels, l.caller.handOffs-before[0], "one fill and one join for each level")
		assert.Equal(t, 2*(workers-1), total)
	}
}
