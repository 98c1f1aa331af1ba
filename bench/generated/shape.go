package generated

import (
	"math/rand/v2"
	"slices"
)

// Shape is how a loop's cost is spread over its iterations.
type Shape string

// The shapes. Rising, Falling and Random change in up to 64 steps.
const (
	Flat    Shape = "flat"
	Rising  Shape = "rising"  // In proportion to the index.
	Falling Shape = "falling" // Rising, reversed.
	Block   Shape = "block"   // All of it in 2% to 50% of the range.
	Random  Shape = "random"  // Exponentially distributed.
	Spiky   Shape = "spiky"   // Most of it in a few single iterations.
)

var shapes = []Shape{Flat, Rising, Falling, Block, Random, Spiky}

const (
	maxSteps   = 64
	maxSpikes  = 8
	spikeShare = 0.8
)

// draw returns the relative costs of n iterations.
func (s Shape) draw(rng *rand.Rand, n int) profile {
	switch s {
	case Rising:
		return stepped(n, func(at float64) float64 { return at })
	case Falling:
		return stepped(n, func(at float64) float64 { return 1 - at })
	case Random:
		return stepped(n, func(float64) float64 { return rng.ExpFloat64() })
	case Block:
		length := max(int(float64(n)*logUniform(rng, 0.02, 0.5)), 1)
		start := rng.IntN(n - length + 1)
		return profile{{}, {start: start, each: 1}, {start: start + length}}
	case Spiky:
		return spiky(rng, n)
	default:
		return profile{{each: 1}}
	}
}

// stepped asks for the cost at the middle of each step, as a fraction of the range.
func stepped(n int, cost func(at float64) float64) profile {
	p := make(profile, min(n, maxSteps))
	for i := range p {
		p[i] = stretch{start: n * i / len(p), each: cost((float64(i) + 0.5) / float64(len(p)))}
	}
	return p
}

func spiky(rng *rand.Rand, n int) profile {
	spikes := make([]int, 1+rng.IntN(min(maxSpikes, n/2)))
	for i := range spikes {
		spikes[i] = rng.IntN(n)
	}
	slices.Sort(spikes)
	spikes = slices.Compact(spikes)
	low, high := (1-spikeShare)/float64(n-len(spikes)), spikeShare/float64(len(spikes))
	p := profile{{each: low}}
	for _, at := range spikes {
		p = append(p, stretch{start: at, each: high}, stretch{start: at + 1, each: low})
	}
	return p
}
