package bench

import (
	"slices"
	"strings"
	"sync"
	"time"
)

// mix is the arithmetic of the synthetic loops. native/loops.cpp has the same.
func mix(x uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	x = (x ^ x>>29) * odd
	x = (x ^ x>>31) * odd
	x = (x ^ x>>29) * odd
	x = (x ^ x>>31) * odd
	return x + 1
}

//go:noinline
func mixAll(v []uint64) {
	for i, x := range v {
		v[i] = mix(x)
	}
}

// burn is one item of so many dependent steps.
//
//go:noinline
func burn(steps int) {
	x := uint64(1)
	for range steps {
		x = mix(x)
	}
	if x == 0 {
		panic("the result is needed, so that the loop stays")
	}
}

func fastest(fn func()) time.Duration {
	best := time.Hour
	for range 200 {
		began := time.Now()
		fn()
		best = min(best, time.Since(began))
	}
	return best
}

var (
	elementTime = sync.OnceValue(func() float64 {
		v := make([]uint64, 1<<14)
		return float64(fastest(func() { mixAll(v) })) / float64(len(v))
	})
	stepTime = sync.OnceValue(func() float64 { return float64(fastest(func() { burn(1 << 12) })) / (1 << 12) })
)

// elements is the length of a loop over mixAll that takes d serially.
func elements(d time.Duration) int { return max(int(float64(d)/elementTime()), 2) }

// steps is the argument with which burn takes d.
func steps(d time.Duration) int { return int(float64(d) / stepTime()) }

// mixLoop returns a loop that takes d serially.
func mixLoop(d time.Duration) (n int, body func(lo, hi int)) {
	v := make([]uint64, elements(d))
	mixAll(v)
	return len(v), func(lo, hi int) { mixAll(v[lo:hi]) }
}

const (
	ns = time.Nanosecond
	us = time.Microsecond
	ms = time.Millisecond
)

func size(d time.Duration) string { return "size=" + strings.Replace(d.String(), "µ", "u", 1) }

func quantile(samples []time.Duration, q float64) float64 {
	slices.Sort(samples)
	return float64(samples[int(q*float64(len(samples)-1))])
}
