// Package sample summarises the times of single calls.
package sample

import (
	"slices"
	"time"
)

// Times has a time for each call. It must not be empty.
type Times []time.Duration

// Mean is in nanoseconds.
func (t Times) Mean() float64 {
	var sum time.Duration
	for _, d := range t {
		sum += d
	}
	return float64(sum) / float64(len(t))
}

// Quantile is in nanoseconds. It rounds up to a sample, so that the 99th
// percentile of a few calls is the slowest.
func (t Times) Quantile(q float64) float64 {
	sorted := slices.Sorted(slices.Values(t))
	return float64(sorted[min(int(q*float64(len(t))), len(t)-1)])
}
