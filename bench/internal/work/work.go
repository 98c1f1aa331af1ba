// Package work is arithmetic that takes a chosen time, without reading a clock.
package work

import (
	"sync"
	"time"
)

// mix is the arithmetic of the synthetic loops. native/src/loops.cpp has the same.
func mix(x uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	x = (x ^ x>>29) * odd
	x = (x ^ x>>31) * odd
	x = (x ^ x>>29) * odd
	x = (x ^ x>>31) * odd
	return x + 1
}

// MixAll rewrites each element, independently of the others.
//
//go:noinline
func MixAll(v []uint64) {
	for i, x := range v {
		v[i] = mix(x)
	}
}

// Burn is one item of so many dependent steps. It touches no memory.
//
//go:noinline
func Burn(steps int) {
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
		return float64(fastest(func() { MixAll(v) })) / float64(len(v))
	})
	stepsPerNanosecond = sync.OnceValue(func() float64 { return (1 << 12) / float64(fastest(func() { Burn(1 << 12) })) })
)

// Elements is the length of a loop over MixAll that takes d serially.
func Elements(d time.Duration) int { return max(int(float64(d)/elementTime()), 2) }

// Steps is the argument with which Burn takes d. The first call calibrates, for some milliseconds.
func Steps(d time.Duration) int { return int(float64(d)*stepsPerNanosecond() + 0.5) }
