package cost

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestARecursionTakesTheQuickerWay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		serial := time.Duration(rapid.IntRange(10, 160).Draw(t, "µs")) * us // Beyond half of maxTrial, help is always taken.
		shared := max(serial*time.Duration(rapid.IntRange(2, 300).Draw(t, "percent with help"))/100, BriefSpin)
		const calls = 20_000
		c, h, now := callOf(Blocks, 2, 64), History{}, time.Duration(0)
		for range calls {
			shyFor, _ := h.Shyness(c, 63)
			took := serial
			if shyFor < serial {
				took = shyFor + shared*(serial-shyFor)/serial
			}
			now += took
			if next, learnt := h.AfterRecursion(c, took, shyFor < serial, now); learnt {
				h = next
			}
		}
		require.LessOrEqual(t, now/calls, min(serial, shared)*115/100)
	})
}

func TestARecursionOfItemsAlwaysTakesHelpThatIsAwake(t *testing.T) {
	c, h, now := callOf(Items, 2, 8), History{}, time.Duration(0)
	for range 20_000 {
		shyFor, _ := h.Shyness(c, 7)
		require.Zero(t, shyFor)
		now += 20 * us
		if next, learnt := h.AfterRecursion(c, 20*us, true, now); learnt {
			h = next
		}
	}
}

func TestALongCallThatMeetsATrialIsNotForgotten(t *testing.T) {
	c := callOf(Blocks, 2, 8)
	h := settledAt(c, 20*us, 0)
	h.trial = true
	h, _ = h.AfterRecursion(c, 30*ms, false, time.Second)
	shyFor, _ := h.Shyness(c, 0)
	assert.Zero(t, shyFor)
}

func TestABriefRecursionAsksForWorkersThatAreAsleep(t *testing.T) {
	c := callOf(Blocks, 2, 2)
	for serial, want := range map[time.Duration]bool{us: false, 20 * us: true} {
		h := settledAt(c, serial, 0)
		shyFor, wantsHelp := h.Shyness(c, 0)
		assert.Greater(t, shyFor, serial)
		assert.Equal(t, want, wantsHelp)
	}
}
