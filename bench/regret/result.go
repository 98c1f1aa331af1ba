package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spindle/spindle/pool"
)

// Spindle's mean may be boundFactor times the best rival's, plus boundSlack nanoseconds.
const boundFactor, boundSlack = 1.15, 500

// timing is in nanoseconds.
type timing struct {
	name      string
	mean, p99 float64
}

// result is one measurement of one loop.
type result struct {
	index   int
	timings []timing   // Spindle's is last.
	perfect float64    // The least that any runtime could take, as a share of the serial time.
	stats   pool.Stats // Untimed calls included.
}

func (r result) spindle() timing { return r.timings[len(r.timings)-1] }

// bestRival is the one with the lowest mean.
func (r result) bestRival() timing {
	return slices.MinFunc(r.timings[:len(r.timings)-1], func(a, b timing) int { return cmp.Compare(a.mean, b.mean) })
}

func (r result) ratio() float64 { return r.spindle().mean / r.bestRival().mean }

// floor is the ratio of a runtime that costs nothing and splits perfectly.
func (r result) floor() float64 { return min(r.perfect*r.timings[0].mean/r.bestRival().mean, 1) }

func (r result) p99Ratio() float64 { return r.spindle().p99 / r.bestRival().p99 }
func (r result) overBound() bool {
	return r.spindle().mean > boundFactor*r.bestRival().mean+boundSlack
}

func (r result) print(label string) {
	verdict := "ok"
	if r.overBound() {
		verdict = "OVER"
	}
	fmt.Printf("  %-6s %-4s %.2f× (perfect %.2f×)", label, verdict, r.ratio(), r.floor())
	for _, t := range r.timings {
		fmt.Printf("  %s %.1f/%.1f", t.name, t.mean/1e3, t.p99/1e3)
	}
	fmt.Printf("\n%14s%+v\n", "", r.stats)
}
