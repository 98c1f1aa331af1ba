package cost

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/spindle/spindle/internal/host"
)

// model runs a loop on two cores on paper: no steals, and a fixed hand-off.
type model struct {
	call    *Call
	history History
	now     time.Duration
	cost    func(lo, hi int, shared bool) time.Duration
}

func (m *model) run() (wall time.Duration) {
	c, h := m.call, &m.history
	o := Outcome{Hands: 1}
	var p Plan
	if !h.Alone(c) {
		h.Plan(c, &p)
	}
	piece := func(lo, hi int) time.Duration {
		took := m.cost(lo, hi, p.Width > 1)
		o.Count(hi-lo, took)
		return took
	}
	switch {
	case p.Width <= 1:
		if first := h.Watch(c, 1, 0).First; first > 0 {
			o.Wall = piece(0, first) + piece(first, c.Units)
		} else {
			o.Wall = piece(0, c.Units)
		}
	case p.Cuts(2, 2, true):
		o.Hands, o.Cut = 2, true
		for _, share := range [][2]int{{0, c.Units / 2}, {c.Units / 2, c.Units}} {
			cutter := h.Cutter(c, &p, c.Units, 2)
			for lo := share[0]; lo < share[1]; lo += cutter.last {
				n := cutter.Next(share[1] - lo)
				cutter.Observe(n, piece(lo, lo+n))
			}
			o.Wall = max(o.Wall, cutter.Busy+HandOff)
		}
	default:
		kept := h.Kept(c.Units, 1, 2)
		o.Hands, o.Own = 2, max(piece(0, kept), 1)
		o.Waited = max(piece(kept, c.Units)-o.Own, 0)
		o.Wall = o.Own + o.Waited + HandOff
	}
	m.now += o.Wall + learnEvery
	m.history = h.After(c, &o, m.now)
	return o.Wall
}

// mean is the time of so many calls after the first three.
func (m *model) mean(calls int) (sum time.Duration) {
	for range 3 {
		m.run()
	}
	for range calls {
		sum += m.run()
	}
	return sum / time.Duration(calls)
}

// The times on paper must not depend on the machine that checks them.
func init() { host.ReadingTime = 11 * time.Nanosecond }

func TestNoRegretOnPaper(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := int(math.Exp2(rapid.Float64Range(1, 20).Draw(t, "units")))
		serial := time.Duration(2e3 * math.Pow(10, rapid.Float64Range(0, 4).Draw(t, "time")))
		setup := serial * time.Duration(rapid.IntRange(0, 80).Draw(t, "set-up")) / 100
		power := rapid.SampledFrom([]float64{1, 2, 0.5}).Draw(t, "slope")
		before := func(i int) time.Duration {
			return time.Duration(float64(serial-setup) * math.Pow(float64(i)/float64(n), power))
		}
		m := model{call: callOf(Ranges, n, 2), cost: func(lo, hi int, _ bool) time.Duration { return setup + before(hi) - before(lo) }}
		best := min(serial, max(m.cost(0, n/2, true), m.cost(n/2, n, true)))
		require.LessOrEqual(t, m.mean(100), best*115/100+500)
	})
}

func TestABodyThatSharingSlowsRunsAlone(t *testing.T) {
	m := model{call: callOf(Ranges, 1000, 2), cost: func(lo, hi int, shared bool) time.Duration {
		if shared {
			return time.Duration(hi-lo) * 250
		}
		return time.Duration(hi-lo) * 50
	}}
	assert.Less(t, m.mean(20_000), 50*us*115/100)
}

func TestOneSlowPartNeverLeavesALongLoopAlone(t *testing.T) {
	c := callOf(Items, 4, 8)
	h := settledAt(c, 20*ms, 0)
	for range 100 {
		h = h.After(c, &Outcome{Busy: 20 * ms, Units: 4, Pieces: 4, Hands: 4, Wall: 19 * ms}, 0)
		require.False(t, h.Alone(c))
	}
}

func TestATrialIsNotComparedWithACallThatWasTakenBack(t *testing.T) {
	c := callOf(Blocks, 64, 2)
	h := settledAt(c, 2*us, 0)
	h.credit = budget * maxTrial
	o := Outcome{Busy: 2 * us, Units: 64, Pieces: 2, Hands: 2, Wall: 3 * us, TookBack: true}
	assert.False(t, h.After(c, &o, 0).trial)
	o.TookBack = false
	assert.True(t, h.After(c, &o, 0).trial)
}

func TestAnInterruptDoesNotUndoATrial(t *testing.T) {
	var stall time.Duration
	m := model{call: callOf(Blocks, 64, 2), cost: func(lo, hi int, shared bool) time.Duration {
		if shared {
			return time.Duration(hi-lo) * 40
		}
		return stall + time.Duration(hi-lo)*10
	}}
	for calls := 0; !m.history.slowed; calls++ {
		require.Less(t, calls, 2*budget)
		m.run()
	}
	stall = 8 * us
	m.run()
	stall = 0
	assert.Less(t, m.mean(20), 700*ns)
}

func TestASurpriseBuysInsuranceThatRunsOut(t *testing.T) {
	each := ns
	m := model{call: callOf(Ranges, 64, 2), cost: func(lo, hi int, _ bool) time.Duration { return time.Duration(hi-lo) * each }}
	m.mean(10)
	require.True(t, m.history.Alone(m.call))
	each = ms
	m.run()
	each = ns
	m.mean(200)
	assert.False(t, m.history.Alone(m.call))
	m.mean(2000)
	assert.True(t, m.history.Alone(m.call))
}

func TestPreemptionsSoonStopBuyingInsurance(t *testing.T) {
	const slice = 10 * ms
	for _, wait := range []time.Duration{slice, 3 * slice, 30 * slice} {
		var stall, insured time.Duration
		m := model{call: callOf(Ranges, 64, 2), cost: func(lo, hi int, _ bool) time.Duration {
			took := time.Duration(hi-lo) + stall
			stall = 0
			return took
		}}
		m.mean(10)
		for range 200 {
			for range slice / learnEvery {
				if m.run(); m.history.cover > 0 {
					insured += learnEvery
				}
			}
			stall = wait
			m.run()
		}
		assert.Less(t, insured, 200*slice/20, wait)
	}
}

func TestNoiseIsForgotten(t *testing.T) {
	i := insurance{noise: float32(300 * us)}
	for range noiseMemory / learnEvery {
		i.learnRisk(&Outcome{}, 0, learnEvery)
	}
	assert.InEpsilon(t, float32(300*us)/math.E, i.noise, 0.05)
}

func TestInsuranceThatIsBorneOutIsKept(t *testing.T) {
	each := ns
	m := model{call: callOf(Ranges, 64, 2), cost: func(lo, hi int, _ bool) time.Duration { return time.Duration(hi-lo) * each }}
	m.mean(10)
	for round := range 50 {
		require.Equal(t, round == 0, m.history.Alone(m.call), round)
		each = ms
		m.run()
		each = ns
		m.mean(100)
	}
}

func TestTheSplitFindsTheBestCutOfAFewUnits(t *testing.T) {
	before := []time.Duration{0, 200 * us, 450 * us, 1100 * us, 1350 * us}
	m := model{call: callOf(Ranges, 4, 2), cost: func(lo, hi int, _ bool) time.Duration { return before[hi] - before[lo] }}
	assert.Less(t, m.mean(100), 920*us)
}

func TestTheSplitFindsANarrowBlock(t *testing.T) {
	for _, start := range []int{3000, 20_000, 70_000, 95_000} {
		before := func(i int) time.Duration { return time.Duration(min(max(i-start, 0), 4000)) * 3 }
		m := model{call: callOf(Ranges, 100_000, 2), cost: func(lo, hi int, _ bool) time.Duration { return before(hi) - before(lo) }}
		m.mean(20)
		assert.Less(t, m.mean(100), 12*us*3/4, start)
	}
}

func TestTheSplitCutsABlockThatLiesBetweenRoundNumbers(t *testing.T) {
	before := func(i int) time.Duration { return time.Duration(min(max(i-288, 0), 16)) * 60 * us }
	m := model{call: callOf(Ranges, 591, 2), cost: func(lo, hi int, _ bool) time.Duration { return 270*us + before(hi) - before(lo) }}
	assert.Less(t, m.mean(100), 850*us)
}

func TestAnotherLoopBehindAWrapperIsSoonSurveyed(t *testing.T) {
	setup, each := 110*us, 10*ns
	m := model{call: callOf(Ranges, 150, 2), cost: func(lo, hi int, _ bool) time.Duration { return setup + time.Duration(hi-lo)*each }}
	m.mean(3)
	m.call, setup, each = callOf(Ranges, 180, 2), 0, 700*ns
	m.mean(20)
	assert.Less(t, m.mean(50), 75*us)
}

func TestOneSlowCallChangesOnlyTheInsurance(t *testing.T) {
	var stall time.Duration
	m := model{call: callOf(Ranges, 1000, 2), cost: func(lo, hi int, _ bool) time.Duration { return stall + time.Duration(hi*hi-lo*lo)/100 }}
	m.mean(50)
	before := m.history
	stall = ms
	m.run()
	assert.Positive(t, m.history.cover)
	assert.Equal(t, []any{before.unit, before.balance, before.price}, []any{m.history.unit, m.history.balance, m.history.price})
	m.run()
	assert.Greater(t, m.history.Serial(m.call), ms/2, "a second is believed")
}

func TestTheWayOfSharingThatLosesLessIsUsed(t *testing.T) {
	for _, losses := range [][2]time.Duration{{4 * us, 12 * us}, {12 * us, 4 * us}} {
		c, cuts := callOf(Blocks, 1000, 2), 0
		h := settledAt(c, 60*us, 0)
		for range 1000 {
			var p Plan
			h.Plan(c, &p)
			o := Outcome{Busy: 60 * us, Units: c.Units, Pieces: 2, Hands: 2, Wall: 30*us + losses[0], Cut: p.Cuts(2, 2, true)}
			if o.Cut {
				o.Wall = 30*us + losses[1]
				cuts++
			}
			h = h.After(c, &o, 0)
		}
		if losses[0] < losses[1] {
			assert.Less(t, cuts, 50)
		} else {
			assert.Greater(t, cuts, 950)
		}
	}
}

func TestPiecesAreBoundedWhateverTheClockSays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		times := rapid.SampledFrom([]time.Duration{0, 1, us, ms, time.Hour})
		c := callOf(Ranges, rapid.IntRange(2, 1<<23).Draw(t, "units"), 2)
		h := settledAt(c, times.Draw(t, "work"), times.Draw(t, "set-up"))
		var p Plan
		h.Plan(c, &p)
		cutter := h.Cutter(c, &p, c.Units, 2)
		for left := c.Units / 2; !cutter.Spent(); left = cutter.Steal(rapid.IntRange(1, c.Units).Draw(t, "stolen")) {
			for ; left > 0; left -= cutter.last {
				n := cutter.Next(left)
				require.True(t, n >= 1 && n <= left)
				cutter.Observe(n, times.Draw(t, "took"))
			}
		}
		require.LessOrEqual(t, cutter.Pieces, MaxPieces)
	})
}

// A search for the best k takes more candidates in the longer it goes on, so small pieces cost far more for each unit.
func TestAWarmUpThatOneUnitDoesNotShowIsLearnt(t *testing.T) {
	c, h := callOf(Ranges, 1_000_000, 2), History{}
	var p Plan
	for call := 0; call == 0 || p.Cut == Always; call++ {
		require.Less(t, call, 4)
		h.Plan(c, &p)
		cutter := h.Cutter(c, &p, c.Units, 1)
		for left := c.Units; left > 0; left -= cutter.last {
			n := float64(cutter.Next(left))
			cutter.Observe(int(n), time.Duration(0.6*n+8000*math.Log1p(n/100)))
		}
		h = h.After(c, &Outcome{Tally: cutter.Tally, Hands: 2, Wall: cutter.Busy / 2, Cut: true}, 0)
	}
}

func TestTheMissesOfAFirstPieceAreNoSetUp(t *testing.T) {
	c := callOf(Ranges, 2048, 2)
	h := settledAt(c, 32*us, 30*ns)
	cutter := h.Cutter(c, &Plan{Work: 32 * us}, c.Units, 2)
	cutter.Observe(1, 450*ns)
	cutter.Observe(9, 490*ns)
	assert.LessOrEqual(t, cutter.Next(1014), 256)
}

func TestStolenUnitsThatCostMoreAreNoSetUp(t *testing.T) {
	c := callOf(Ranges, 4096, 64)
	h := settledAt(c, 16*ms, 40*ns)
	cutter := h.Cutter(c, &Plan{Work: 16 * ms}, c.Units, 64)
	for _, units := range []int{1, 31, 32} {
		cutter.Observe(units, time.Duration(units)*3*us)
	}
	cutter.Moved()
	cutter.Observe(2, 2*8*us)
	assert.LessOrEqual(t, cutter.Next(30), 2)
}

func TestOnlyARealSetUpMakesPromptPiecesLong(t *testing.T) {
	for setup, long := range map[time.Duration]bool{80 * ns: false, 2 * us: true} {
		var cutter Cutter
		for _, units := range []int{1, 16, 256, 1000} {
			cutter.Observe(units, setup+time.Duration(units)/3)
		}
		_, piece := cutter.Prompt(14_000, 16_000, time.Hour)
		assert.Equal(t, long, piece > 1000, setup)
	}
}

func TestCheapItemsAreWatchedAsCloselyWithoutHelpers(t *testing.T) {
	c := callOf(Items, 64, 8)
	h := settledAt(c, us, 0)
	cutter := h.Cutter(c, &Plan{Work: us}, c.Units, 1)
	cutter.Observe(1, 20*ns)
	assert.LessOrEqual(t, cutter.Next(63), c.Units/looks+1)
}

func TestCheapRangesLeavePiecesForTheHeavyOne(t *testing.T) {
	c := callOf(Ranges, 100_000, 2)
	var h History
	var p Plan
	h.Plan(c, &p)
	cutter := h.Cutter(c, &p, c.Units, 2)
	for size := c.Units / 2; size > c.Units/10; size /= 2 {
		for left := size; left > 0; left -= cutter.last {
			n := cutter.Next(left)
			cutter.Observe(n, time.Duration(n)*40)
		}
	}
	assert.False(t, cutter.Spent())
}

func TestASuspendBuysLittleInsurance(t *testing.T) {
	each := ns
	m := model{call: callOf(Ranges, 64, 2), cost: func(lo, hi int, _ bool) time.Duration { return time.Duration(hi-lo) * each }}
	m.mean(10)
	each = time.Minute
	m.run()
	each = ns
	m.mean(3000)
	assert.True(t, m.history.Alone(m.call))
}
