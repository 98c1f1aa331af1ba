//go:build sim

package simulated

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle/spindle/internal/sim"
)

const us = time.Microsecond

func measure(t *testing.T, m sim.Machine, w Workload, calls int) Result {
	t.Helper()
	r, err := Measure(m, Spindle, m.Cores, w, calls, calls)
	require.NoError(t, err)
	return r
}

// The truth is from BenchmarkLoop and BenchmarkPingPong on a 2-core Zen 3 virtual machine.
func TestItPredictsTwoRealCores(t *testing.T) {
	for miss, truth := range map[time.Duration]time.Duration{38: 265, 200: 700} {
		m := sim.Server(2)
		m.Near = miss
		assert.InEpsilon(t, int64(truth), int64(measure(t, m, Even(2*us), 1000).Time-us), 0.3)
	}
}

func TestARunRepeats(t *testing.T) {
	assert.Equal(t, measure(t, sim.Server(16), Even(200*us), 30), measure(t, sim.Server(16), Even(200*us), 30))
}

func TestTransfersGrowWithTheWidthAlone(t *testing.T) {
	for _, cores := range []int{8, 64} {
		assert.Less(t, measure(t, sim.Server(cores), Even(time.Duration(cores)*4*us), 200).Transfers, 8*cores)
	}
}

func TestAShortLoopFromIdleWakesFew(t *testing.T) {
	r := measure(t, sim.Server(256), Even(100*us).FromIdle(), 5)
	assert.Less(t, r.Time, 70*us)
	assert.Less(t, r.Transfers, 256)
}

func TestOthersAbsorbASlowOrAbsentCore(t *testing.T) {
	const serial = 20 * time.Millisecond
	slow, absent := sim.Server(64), sim.Server(64)
	slow.Slowness = func(core int) float64 {
		if core == 20 {
			return 3
		}
		return 1
	}
	absent.Gone = []sim.Absence{{Core: 20, From: 0, Until: time.Second}}
	for _, m := range []sim.Machine{slow, absent} {
		assert.Less(t, measure(t, m, Even(serial), 5).Time, serial/63*12/10)
	}
}

func TestABodyThatIsMostlySetUpGetsFewPieces(t *testing.T) {
	for _, cores := range []int{2, 8, 64} {
		pieces := 0
		measure(t, sim.Server(cores), Workload{N: 50_000, Pause: func() { pieces = 0 }, Cost: func(lo, hi int) time.Duration {
			pieces++
			assert.LessOrEqual(t, pieces, 10*cores)
			return 100*us + time.Duration(hi-lo)
		}}, 10)
	}
}
