package main

import (
	"runtime"
	"time"

	"github.com/spindle/spindle/bench/generated"
	"github.com/spindle/spindle/bench/internal/sample"
	"github.com/spindle/spindle/pool"
)

const (
	rounds   = 4 // Each gives every implementation a turn, and each goes first once.
	longerBy = 5 // Times as many rounds for a loop that was over the bound.

	turnLength    = 6 * time.Millisecond
	minTimedCalls = 3
	untimedCalls  = 3
	// After the first round, untimed calls only rouse the cores, and stop after this long.
	rouseLength = time.Millisecond
	// Between turns, so that threads left spinning by one do not disturb the next.
	restLength = time.Millisecond
	// A measurement starts no new round once it has taken this long for each round
	// planned. Only a loop that misses by far, or a stalled machine, gets there.
	roundLimit = 500 * time.Millisecond
)

// measure interleaves the implementations, so that they meet the same noise.
func measure(l *generated.Loop, rounds int) result {
	impls := implsOf(l)
	times := make([]sample.Times, len(impls))
	before := pool.Default().Stats()
	deadline := time.Now().Add(time.Duration(rounds) * roundLimit)
	for round := 0; round < rounds && time.Now().Before(deadline); round++ {
		for turn := range impls {
			i := (l.Index + round + turn) % len(impls)
			time.Sleep(restLength)
			warmUp(l, impls[i].call, round == 0)
			times[i] = timeTurn(l, impls[i].call, times[i])
		}
	}
	r := result{index: l.Index, stats: statsSince(before), perfect: float64(l.Perfect(runtime.GOMAXPROCS(0))) / float64(l.Serial)}
	for i, im := range impls {
		r.timings = append(r.timings, timing{im.name, times[i].Mean(), times[i].Quantile(0.99)})
	}
	return r
}

func warmUp(l *generated.Loop, call func(), firstRound bool) {
	began := time.Now()
	for range untimedCalls {
		l.Pause()
		call()
		if !firstRound && time.Since(began) > rouseLength {
			return
		}
	}
}

func timeTurn(l *generated.Loop, call func(), times sample.Times) sample.Times {
	turnBegan := time.Now()
	for calls := 1; ; calls++ {
		l.Pause()
		began := time.Since(turnBegan)
		call()
		ended := time.Since(turnBegan)
		times = append(times, ended-began)
		if calls >= minTimedCalls && ended >= turnLength {
			return times
		}
	}
}

func statsSince(before pool.Stats) pool.Stats {
	s := pool.Default().Stats()
	s.Inline -= before.Inline
	s.Shared -= before.Shared
	s.Steals -= before.Steals
	s.TakeBacks -= before.TakeBacks
	s.Parks -= before.Parks
	s.Wakes -= before.Wakes
	s.Busy = (s.Busy - before.Busy).Round(time.Microsecond)
	s.Spinning = (s.Spinning - before.Spinning).Round(time.Microsecond)
	return s
}
