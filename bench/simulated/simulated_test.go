//go:build sim

package simulated

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle/spindle/bench/generated"
	"github.com/spindle/spindle/internal/sim"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/parallel/task"
	"github.com/spindle/spindle/pool"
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
	const serial = 8 * time.Millisecond
	for _, m := range UnevenServers() {
		assert.Less(t, float64(measure(t, m.Machine, Even(serial), 10).Time), 1.2*float64(serial)/m.Speed, m.Name)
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

func TestGeneratedLoopsSeldomLoseAtAnyWidth(t *testing.T) {
	for cores, loops := range map[int]int{2: 200, 8: 200, 64: 60, 256: 15} {
		var logRatios float64
		var over []string
		for i := range loops {
			l, m := generated.Draw(32, i), sim.Server(cores)
			ours, err := Measure(m, Spindle, cores, Generated(l), 3, 8)
			require.NoError(t, err)
			theirs, err := Measure(m, Goroutines, cores, Generated(l), 0, 1)
			require.NoError(t, err)
			best := min(l.Serial, theirs.Time)
			if logRatios += math.Log(float64(ours.Time) / float64(best)); ours.Time > best*115/100+us/2 {
				over = append(over, fmt.Sprint(l, ": ", ours.Time, " against ", best))
			}
		}
		mean := math.Exp(logRatios / float64(loops))
		t.Logf("%d cores: %.2f× the best rival's time, and %d of %d over the bound: %q", cores, mean, len(over), loops, over)
		assert.LessOrEqual(t, len(over), 1+loops/15, over)
		assert.Less(t, mean, 0.9)
	}
}

func TestUselessWakesDoNotKeepLaterLoopsSerial(t *testing.T) {
	const serial = 200 * us
	w, calls := Even(serial), 0
	even := w.Cost
	w.Pause = func() { calls++ }
	w.Cost = func(lo, hi int) time.Duration {
		switch {
		case calls > 100:
			return even(lo, hi)
		case lo <= 5 && 5 < hi: // All the cost is in one iteration, so a helper is of no use.
			return serial
		}
		return 0
	}
	r, err := Measure(sim.Server(2), Spindle, 2, w, 150, 100)
	require.NoError(t, err)
	assert.Less(t, r.Time, serial*6/10)
}

func TestALoopFromIdleThatCannotGainStopsWaking(t *testing.T) {
	const setup, heavy = 140 * us, 80 * us
	w := Workload{N: 3, Cost: func(_, hi int) time.Duration { return setup + heavy*time.Duration(hi/3) }}
	assert.Less(t, measure(t, sim.Server(2), w.FromIdle(), 40).Time, (setup+heavy)*106/100)
}

func TestTheSetUpOfAFewUnitsIsLearntOnlyOnce(t *testing.T) {
	const n, setup, each = 7, 16 * us, us
	w := Workload{N: n, Pause: func() { sim.Work(150 * us) }, Cost: func(lo, hi int) time.Duration { return setup + each*time.Duration(hi-lo) }}
	assert.Less(t, measure(t, sim.Server(8), w, 40).Time, (setup+n*each)*105/100)
}

func TestASetUpIsFoundThoughEveryUnitHasHadAPieceOfItsOwn(t *testing.T) {
	for _, c := range []struct {
		n                  int
		setup, each, bound time.Duration
	}{{29, 34 * us, us / 2, 55 * us}, {48, 1000 * us, 10 * us, 1200 * us}} {
		w := Workload{N: c.n, Cost: func(lo, hi int) time.Duration { return c.setup + c.each*time.Duration(hi-lo) }}
		assert.Less(t, measure(t, sim.Server(32), w.FromIdle(), 10).Time, c.bound, c.n)
	}
}

func TestASlowFirstCallIsNotTakenForASetUp(t *testing.T) {
	const each = 10 * time.Millisecond
	for _, c := range []struct{ cores, n int }{{2, 3}, {8, 9}, {8, 12}, {32, 33}, {32, 48}} {
		for _, cold := range []time.Duration{each / 20, each / 2, 3 * each} {
			calls := 0
			w := Workload{N: c.n, Pause: func() { calls++ }, Cost: func(lo, hi int) time.Duration {
				if calls == 1 {
					return (each + cold) * time.Duration(hi-lo)
				}
				return each * time.Duration(hi-lo)
			}}
			r, err := Measure(sim.Server(c.cores), Spindle, c.cores, w, 1, 6)
			require.NoError(t, err)
			assert.Less(t, r.Time, 2*each*105/100, "%+v, at first %v more", c, cold)
		}
	}
}

func TestABriefLoopSoonAfterAnotherWakesAWorkerIfThatIsQuick(t *testing.T) {
	for arrival, bound := range map[time.Duration]float64{25 * us: 1.1, 5 * us: 0.8} {
		for serial := 24 * us; serial < 44*us; serial += 4 * us {
			m, w := sim.Server(2), Even(serial)
			m.Arrival, w.Pause = arrival, func() { sim.Work(120 * us) }
			assert.Less(t, float64(measure(t, m, w, 100).Time)/float64(serial), bound, serial)
		}
	}
}

func TestABriefLoopOnAFewCoresCallsForTheRestIfItTurnsHeavy(t *testing.T) {
	const untimed, heavy = 50, 50 * time.Millisecond
	for _, cores := range []int{8, 64} {
		m, calls := sim.Server(cores), 0
		m.Arrival = 5 * us
		w := Workload{N: Even(heavy).N, Pause: func() { calls++; sim.Work(120 * us) }, Cost: func(lo, hi int) time.Duration {
			if calls > untimed {
				return Even(heavy).Cost(lo, hi)
			}
			return Even(32*us).Cost(lo, hi)
		}}
		r, err := Measure(m, Spindle, cores, w, untimed, 1)
		require.NoError(t, err)
		assert.Less(t, r.Time, heavy/time.Duration(cores)+heavy/16)
	}
}

func TestAFirstCallWakesAsManyAsItNeeds(t *testing.T) {
	r, err := Measure(sim.Server(256), Spindle, 256, Even(us), 0, 1)
	require.NoError(t, err)
	assert.Less(t, r.Time, 12*us)
	r, err = Measure(sim.Server(256), Spindle, 256, Even(time.Millisecond), 0, 1)
	require.NoError(t, err)
	assert.Less(t, r.Time, 250*us)
}

func TestLoopsBackToBackWidenToTheWholeMachine(t *testing.T) {
	assert.Less(t, measure(t, sim.Server(256), Even(time.Millisecond), 80).Time, 12*us)
}

func TestProgramsKeepAWideMachineBusy(t *testing.T) {
	const cores, each = 64, 4 * time.Millisecond
	for bound, programs := range map[float64][]Program{
		1 / 0.85: {Recursion(cores*2048, 2*us), Stencil(8*cores, 128, 2*us)},
		1.3:      {Nested(4, cores*each), Nested(16, cores*each), Callers(4, 4, cores*each), Callers(16, 4, cores*each)},
	} {
		for _, p := range programs {
			took, err := p.Time(sim.Server(cores), 1)
			require.NoError(t, err)
			t.Logf("%s: %.2f× the ideal", p.Name, float64(took*cores)/float64(p.Serial))
			assert.Less(t, float64(took*cores), bound*float64(p.Serial), p.Name)
		}
	}
}

func TestAWaiterAndTheWorkersDoNotKeepEachOtherFromThePs(t *testing.T) {
	const each = 20 * us
	for _, c := range []struct {
		cores int
		Program
	}{{2, Overlap(each)}, {2, Request(2, each)}, {8, Request(8, each)}, {64, Request(64, 5*each)}} {
		took, err := c.Time(sim.Server(c.cores), 20)
		require.NoError(t, err)
		t.Logf("%s on %d cores: %v", c.Name, c.cores, took)
		assert.Less(t, took, c.Serial/time.Duration(c.cores)*3/2, "%s on %d cores", c.Name, c.cores)
	}
}

func TestShortLoopsThatContendDivideThePool(t *testing.T) {
	const cores, serial = 64, time.Millisecond
	for runs, programs := range map[int][]Program{
		50: {Nested(4, serial), Nested(16, serial)},
		1:  {Callers(4, 192, 192*serial), Callers(16, 192, 192*serial)},
	} {
		for _, p := range programs {
			took, err := p.Time(sim.Server(cores), runs)
			require.NoError(t, err)
			t.Logf("%s: %.2f× the ideal", p.Name, float64(took*cores)/float64(p.Serial))
			assert.Less(t, float64(took*cores), 1.35*float64(p.Serial), p.Name)
		}
	}
}

// Each share lasts only a few µs here, too short for workers to move to a loop that has missed them at its start.
func TestManyBriefLoopsDoNotWaitForEachOther(t *testing.T) {
	for _, c := range []struct {
		cores, runs int
		bound       float64
		Program
	}{
		{4, 100, 1.2, Nested(2, 4*10*us)},
		{8, 100, 1.2, Nested(2, 8*10*us)},
		{8, 100, 1.2, Nested(4, 8*10*us)},
		{8, 1, 1.2, Callers(3, 600, 600*8*10*us)},
		{64, 60, 1.6, Nested(64, 64*8*us)},
		{64, 1, 1.35, Callers(6, 600, 600*64*8*us)},
		{256, 40, 1.7, Nested(4, 256*10*us)},
		{256, 80, 2.7, Nested(16, 256*3*us)},
		{256, 30, 2.1, Nested(64, 256*8*us)},
	} {
		took, err := c.Time(sim.Server(c.cores), c.runs)
		require.NoError(t, err)
		ratio := float64(took) * float64(c.cores) / float64(c.Serial)
		t.Logf("%s of %v on %d cores: %.2f× the ideal", c.Name, c.Serial, c.cores, ratio)
		assert.Less(t, ratio, c.bound, "%s of %v on %d cores", c.Name, c.Serial, c.cores)
	}
}

func TestBriefLoopsWakeHelpersBesideBusyWorkers(t *testing.T) {
	const cores, loops, each = 8, 300, 16 * us
	dense := func(p *pool.Pool) {
		evenLoop(p, each)
		sim.Work(2 * time.Millisecond) // The idle workers fall asleep.
		for range loops {
			evenLoop(p, each)
		}
	}
	for name, run := range map[string]func(p *pool.Pool){
		"in a task": func(p *pool.Pool) {
			g := task.NewGroup(t.Context(), task.On(p))
			assert.NoError(t, g.Go(func(*task.Task) error { dense(p); return nil }))
			sim.Work(100 * us) // A worker takes it.
			assert.NoError(t, g.Wait(context.Background()))
		},
		"beside a task": func(p *pool.Pool) {
			g, done := task.NewGroup(t.Context(), task.On(p)), false
			assert.NoError(t, g.Go(func(*task.Task) error {
				for !done {
					sim.Work(50 * us)
				}
				return nil
			}))
			dense(p)
			done = true
			assert.NoError(t, g.Wait(context.Background()))
		},
		"in the last item of a loop": func(p *pool.Pool) {
			parallel.Do(cores, func(i, _ int) {
				if sim.Work(100 * us); i == cores-1 {
					dense(p)
				}
			}, parallel.On(p))
		},
	} {
		took, err := Program{Prepare: func(p *pool.Pool) func() { return func() { run(p) } }}.Time(sim.Server(cores), 1)
		require.NoError(t, err)
		t.Logf("%s: %v for each loop", name, (took-2*time.Millisecond)/loops)
		assert.Less(t, (took-2*time.Millisecond)/loops, each/4, name)
	}
}

func TestNoFixedWidthIsMuchBetter(t *testing.T) {
	for _, cores := range []int{8, 64, 256} {
		for serial := us; serial < 10*time.Millisecond; serial *= 8 {
			for _, idle := range []bool{false, true} {
				timeOn := func(width int) time.Duration {
					w, calls := Even(serial), min(max(int(1500*us/(serial/time.Duration(width)+us)), 8), 300)
					if idle {
						w, calls = w.FromIdle(), 4
					}
					r, err := Measure(sim.Server(cores), Spindle, width, w, calls, calls/2)
					require.NoError(t, err)
					return r.Time
				}
				ours := timeOn(cores)
				assert.LessOrEqual(t, ours, serial*105/100+50, serial)
				for width := cores / 2; width > 1 && serial/time.Duration(width) < ours; width /= 2 {
					assert.LessOrEqual(t, ours, timeOn(width)*5/4, "%v on %d of %d cores, idle %v", serial, width, cores, idle)
				}
			}
		}
	}
}

func TestUnevenShortLoopsLearnWhereToSplit(t *testing.T) {
	const serial = time.Millisecond
	settled := func(m sim.Machine, w Workload) float64 {
		r, err := Settled(m, w)
		require.NoError(t, err)
		return float64(r.Time) / float64(serial)
	}
	for _, cores := range []int{8, 64} {
		assert.Less(t, settled(sim.Server(cores), FirstHundredth(serial)), 1.3/float64(cores))
		assert.Less(t, settled(sim.Server(cores), Rising(serial)), 1.3/float64(cores))
	}
	brief, err := Settled(sim.Server(64), FirstHundredth(128*us))
	require.NoError(t, err)
	assert.Less(t, brief.Time, 4*us, "parts too short to be cut")
	for _, m := range UnevenServers()[:2] {
		assert.Less(t, settled(m.Machine, Even(serial)), 1.2/m.Speed, m.Name)
	}
}

func TestNoiseDoesNotMoveTheBoundsOfAnEvenLoop(t *testing.T) {
	const cores, share = 8, 4 * us
	w, rng := Even(cores*share), rand.New(rand.NewPCG(1, 2))
	even, parts, moved := w.Cost, 0, 0
	w.Cost = func(lo, hi int) time.Duration {
		if n := w.N / cores; hi-lo > n/2 && hi-lo < n*3/2 {
			parts++
			if lo%n != 0 && hi%n != 0 {
				moved++
			}
		}
		return time.Duration(float64(even(lo, hi)) * (1 + rng.NormFloat64()/10))
	}
	measure(t, sim.Server(cores), w, 2000)
	assert.Less(t, moved, parts/100)
}

func TestCostThatMovesBetweenCallsIsStillShared(t *testing.T) {
	const serial, n, heavy = 400 * us, 4096, 512
	for _, cores := range []int{8, 16} {
		from := 0
		w := Workload{N: n, Pause: func() { from = (from + 1237) % (n - heavy) }, Cost: func(lo, hi int) time.Duration {
			return serial * time.Duration(max(min(hi, from+heavy)-max(lo, from), 0)) / heavy
		}}
		assert.Less(t, measure(t, sim.Server(cores), w, 100).Time, serial/time.Duration(cores)+15*us)
	}
}

func TestATriangleThatIsMirroredOnEveryOtherCallIsStillShared(t *testing.T) {
	for serial, bound := range map[time.Duration]time.Duration{16 * us: 6 * us, 48 * us: 9500} {
		w, mirrored := Rising(serial), false
		rising := w.Cost
		w.Pause = func() { mirrored = !mirrored }
		w.Cost = func(lo, hi int) time.Duration {
			if mirrored {
				return rising(w.N-hi, w.N-lo)
			}
			return rising(lo, hi)
		}
		assert.Less(t, measure(t, sim.Server(8), w, 500).Time, bound)
	}
}

func TestALongLightPartThatTurnsHeavyIsSharedWithinTheCall(t *testing.T) {
	const calls, heavy = 300, 8 * time.Millisecond
	w, call := FirstHundredth(16*us), 0
	light := w.Cost
	w.Pause = func() { call++ }
	w.Cost = func(lo, hi int) time.Duration {
		if call > calls {
			return Even(heavy).Cost(lo, hi)
		}
		return light(lo, hi)
	}
	r, err := Measure(sim.Server(8), Spindle, 8, w, calls, 1)
	require.NoError(t, err)
	assert.Less(t, r.Time, heavy/5)
}

func TestCostInTheFirstHundredthIsShared(t *testing.T) {
	const serial = 40 * time.Millisecond
	w := FirstHundredth(serial)
	for _, cores := range []int{2, 64} {
		first, err := Measure(sim.Server(cores), Spindle, cores, w, 0, 1)
		require.NoError(t, err)
		ideal := serial / time.Duration(cores)
		assert.Less(t, first.Time, ideal*5/3)
		assert.Less(t, measure(t, sim.Server(cores), w, 5).Time, ideal*13/10)
	}
}
