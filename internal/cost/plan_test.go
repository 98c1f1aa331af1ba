package cost

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

const (
	ns = time.Nanosecond
	us = time.Microsecond
	ms = time.Millisecond
)

func callOf(kind Kind, units, cores int) *Call {
	return &Call{Kind: kind, Units: units, Iterations: units, Width: cores, Cores: cores, WakePrice: WakeTime}
}

// settledAt is the history of a loop whose calls have all been alike.
func settledAt(c *Call, work, setup time.Duration) History {
	return History{unit: float32(work) / float32(c.Iterations), setup: setup, first: setup + 1, price: HandOff}
}

func TestPlan(t *testing.T) {
	type want struct {
		alone        bool
		width, woken int
		cut          Cut
		offer        bool
	}
	for _, c := range []struct {
		name         string
		kind         Kind
		units, cores int
		work, setup  time.Duration
		adjust       func(*History, *Call)
		want         want
	}{
		{"tiny", Ranges, 1024, 8, 200 * ns, 0, nil, want{alone: true}},
		{"brief", Ranges, 1024, 8, us, 0, nil, want{width: 6}},
		{"brief, between distant cores", Ranges, 1024, 8, us, 0, func(h *History, _ *Call) { h.price = 600 * ns }, want{alone: true}},
		{"brief items", Items, 64, 2, 2 * us, 0, nil, want{width: 2}},
		{"middling", Ranges, 1024, 2, 64 * us, 0, nil, want{width: 2, woken: 2, cut: IfLate, offer: true}},
		{"middling and uneven", Ranges, 1024, 2, 64 * us, 0, func(h *History, _ *Call) { h.wholeLoss = 5e3 }, want{width: 2, woken: 2, cut: Always, offer: true}},
		{"long", Ranges, 1024, 8, 8 * ms, 0, nil, want{width: 8, woken: 8, cut: Always, offer: true}},
		{"long, with a set-up", Ranges, 1024, 8, 8 * ms, ms, nil, want{width: 8, woken: 8, offer: true}},
		{"long, of few units", Ranges, 4, 2, 8 * ms, 0, nil, want{width: 2, woken: 2, cut: IfShort, offer: true}},
		{"long, and last cut into single units", Ranges, 5, 2, 8 * ms, 0, func(h *History, _ *Call) { h.blind = true }, want{width: 2, woken: 2, cut: IfShort, offer: true}},
		{"all set-up", Ranges, 1024, 8, 100 * ns, ms, nil, want{alone: true}},
		{"wide, and worth a few wakes", Ranges, 1 << 16, 256, 100 * us, 0, nil, want{width: 256, woken: 4, offer: true}},
		{"wide, and not worth a third level", Ranges, 1 << 16, 256, 16 * us, 0, nil, want{width: 64}},
		{"wakes have been useless", Ranges, 1024, 2, 64 * us, 0, func(_ *History, c *Call) { c.WakePrice = ms }, want{width: 2, cut: IfLate}},
		{"more workers than cores", Ranges, 1024, 2, ms, 0, func(_ *History, c *Call) { c.Width = 16 }, want{width: 4, woken: 4, cut: Always, offer: true}},
		{"tiny, but insured", Ranges, 64, 8, 100 * ns, 0, func(h *History, _ *Call) { h.cover = 5 * ms }, want{width: 8, woken: 8, cut: Always, offer: true}},
		{"due for a survey", Ranges, 1024, 2, us, 0, func(h *History, _ *Call) { h.first = 0 }, want{width: 2, cut: Always}},
		{"due for a trial", Ranges, 1024, 2, 64 * us, 0, func(h *History, _ *Call) { h.trial = true }, want{alone: true}},
		{"first call", Ranges, 5, 8, 0, 0, nil, want{width: 5, woken: 5, cut: Always, offer: true}},
	} {
		call := callOf(c.kind, c.units, c.cores)
		h := settledAt(call, c.work, c.setup)
		if c.adjust != nil {
			c.adjust(&h, call)
		}
		var p Plan
		alone := h.Alone(call)
		if !alone {
			h.Plan(call, &p)
		}
		assert.Equal(t, c.want, want{alone, p.Width, p.Woken, p.Cut, p.Offer}, c.name)
	}
}

func TestRecruits(t *testing.T) {
	for _, c := range []struct {
		plan  Plan
		awake int
		width int
		wake  bool
	}{
		{Plan{Width: 8}, 7, 8, false},
		{Plan{Width: 8}, 2, 3, false},
		{Plan{Width: 8}, 0, 1, false},
		{Plan{Width: 256, Woken: 5}, 0, 5, true},
		{Plan{Width: 256, Woken: 5}, 100, 101, false},
	} {
		width, wake := c.plan.Recruits(c.awake)
		assert.Equal(t, []any{c.width, c.wake}, []any{width, wake}, "%+v", c)
	}
}

func TestTheTreeIsShallow(t *testing.T) {
	for width, want := range map[int][2]int{2: {1, 1}, 8: {1, 1}, 9: {2, 8}, 64: {2, 8}, 65: {3, 64}, 256: {3, 64}, 4096: {4, 512}} {
		assert.Equal(t, want, [2]int{depth(width), Stride(width)}, width)
	}
}

// wakes counts the wakes that a second of loops would ask for, if each were useless or not.
func wakes(gain, gap, worked time.Duration) (n int) {
	var demand Demand
	var price Price
	for now := time.Hour; now < time.Hour+time.Second; now += gap + 2*gain {
		if demand = demand.After(gain, now, now+2*gain); demand.Saved > price.At(now) {
			demand, price = Demand{}, price.After(worked, now)
			n++
		}
	}
	return n
}

func TestOnlyDenseLoopsWakeAndUselessWakesGrowRare(t *testing.T) {
	assert.Zero(t, wakes(15*us, 2*ms, ms))
	assert.Zero(t, wakes(500*ns, 10*us, ms))
	assert.Greater(t, wakes(500*ns, 0, ms), 10_000)
	assert.Less(t, wakes(500*ns, 0, 0), 250)

	high := Price{}.After(0, time.Hour).After(0, time.Hour)
	assert.Equal(t, Price{}.After(0, time.Hour), high)
	assert.Greater(t, high.At(time.Hour), WakeTime)
	assert.Equal(t, WakeTime, high.At(time.Hour+time.Second))
	assert.Equal(t, WakeTime, high.At(time.Minute), "the clock has jumped back")
}

func TestNarrow(t *testing.T) {
	for _, c := range []struct {
		name                  string
		units                 int
		work, setup           time.Duration
		others, rivals, width int
	}{
		{"alone", 1 << 16, 256 * us, 0, 0, 0, 64},
		{"the last of four to start", 1 << 16, 256 * us, 0, 192, 0, 16},
		{"the first of four to start", 1 << 16, 256 * us, 0, 0, 3, 16},
		{"inside a loop of four", 1 << 16, 256 * us, 0, 196, 0, 16},
		{"beside a narrow loop", 1 << 16, 256 * us, 0, 8, 0, 56},
		{"the last of six to start", 1 << 16, 256 * us, 0, 5 * 64, 0, 10},
		{"inside a loop of sixteen", 1 << 16, 256 * us, 0, 15*64 + 16, 0, 4},
		{"inside a loop of 32", 1 << 16, 256 * us, 0, 31*64 + 32, 0, 2},
		{"narrow, with room for all", 1 << 16, us, 0, 18, 0, 6},
		{"long", 1 << 16, 64 * ms, 0, 192, 0, 16},
		{"long, of long units", 256, 64 * ms, 0, 192, 0, 64},
		{"long, with a set-up", 1 << 16, 64 * ms, ms, 192, 0, 64},
	} {
		call := callOf(Ranges, c.units, 64)
		h := settledAt(call, c.work, c.setup)
		h.rivals, h.hidden = uint16(c.rivals*rivalUnit), true
		var p Plan
		h.Plan(call, &p)
		h.Narrow(call, &p, c.others, 64)
		assert.Equal(t, c.width, p.Width, c.name)
	}
}

func TestRivalsAreExpectedOnlyWhereTheyHaveBeenMet(t *testing.T) {
	call := callOf(Ranges, 1<<16, 64)
	h := settledAt(call, 256*us, 0)
	for _, step := range []struct {
		name                 string
		before, after, width int
	}{
		{"the first nested call sees only the outer loop", 4, 196, 64},
		{"the next remembers the other inner loops", 4, 196, 16},
		{"a call outside any loop", 0, 0, 64},
		{"a nested call that starts first and ends last", 4, 4, 16},
		{"the one after that", 4, 196, 16},
		{"the first of four goroutines", 0, 192, 64},
		{"that one again", 0, 0, 16},
		{"alone again", 0, 0, 64},
	} {
		var p Plan
		h.Plan(call, &p)
		h.Narrow(callOf(Ranges, 1<<16, 64), &p, step.before, 64)
		assert.Equal(t, step.width, p.Width, step.name)
		h.learnCrowd(&Outcome{Wanted: 64, Before: step.before, After: step.after})
	}
}

func TestACallThatEndedJustBeforeAnUpdateIsNotLearntFromToo(t *testing.T) {
	call := callOf(Ranges, 1<<16, 64)
	h := settledAt(call, 64*us, 0)
	h.learntAt = ms
	assert.False(t, h.Wants(call, 64*us, 4, ms-us))
	assert.True(t, h.Wants(call, 64*us, 4, 0), "the clock has jumped back")
}

func TestAMissingHandIsAwaitedOnlyIfThatCanPay(t *testing.T) {
	p := Plan{Width: 64, Work: 512 * us, Cut: IfLate}
	assert.False(t, p.Cuts(63, 63, true))
	assert.True(t, p.Cuts(32, 32, true))
	assert.True(t, p.Cuts(63, 63, false), "an offer wakes the last worker")
}

func TestTheSpinIsBriefAfterAsManyJobsAsLastTime(t *testing.T) {
	var s Spins
	burst := func(jobs int) (spins []time.Duration) {
		s = s.Woken(ms, true, 2)
		for range jobs {
			spins = append(spins, s.After(0, 50*us, 2))
		}
		return spins
	}
	burst(3)
	assert.Equal(t, []time.Duration{SpinTime, SpinTime, BriefSpin, SpinTime}, burst(4))
	burst(100)
	assert.NotContains(t, burst(100), BriefSpin)
}

func TestALongSpinIsKeptOnlyWhileItPaysOff(t *testing.T) {
	longSpins := func(bridged time.Duration) (n int) {
		var s Spins
		for range 330 {
			s = s.Woken(100*us, true, 64)
			s.After(0, 50*us, 64)
			if s.After(bridged, 50*us, 64) > SpinTime {
				n++
			}
		}
		return n
	}
	assert.Equal(t, 330, longSpins(90*us))
	assert.Equal(t, 10, longSpins(us))

	alone := Spins{}.Woken(ms, true, 64)
	assert.Equal(t, BriefSpin, alone.After(0, 50*us, 64))
	roused := Spins{}.Woken(ms, false, 64)
	assert.Equal(t, SpinTime, roused.After(0, 50*us, 64))
}

func TestAMergeRaisesTheWorkThatIsWorthSharing(t *testing.T) {
	for work, alone := range map[time.Duration]bool{4 * HandOff: true, 8 * HandOff: false} {
		c := callOf(Blocks, 16, 2)
		h := settledAt(c, work, 0)
		assert.False(t, h.Alone(c))
		c.Merges = true
		assert.Equal(t, alone, h.Alone(c))
	}
}
