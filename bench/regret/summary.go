package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

type summary struct {
	first  []result // Every loop.
	longer []result // Those that were over the bound at first.
}

// print takes the geometric means from the first runs alone. Only losses get a
// second run, so mixing those in would flatter Spindle.
func (s *summary) print() {
	fmt.Printf("\n%d loops; the bound is %v× the best rival's mean + %v ns\n", len(s.first), boundFactor, boundSlack)
	printMisses("at first", s.first)
	printMisses("in the longer run", s.longer)
	fmt.Printf("geometric mean of the ratio, first runs: %.3f; a perfect split at no cost would give %.3f\n",
		geometricMean(s.first, result.ratio), geometricMean(s.first, result.floor))
	fmt.Printf("geometric mean of the p99 ratio, first runs: %.3f\n", geometricMean(s.first, result.p99Ratio))
}

func printMisses(when string, results []result) {
	var over []int
	for _, r := range results {
		if r.overBound() {
			over = append(over, r.index)
		}
	}
	fmt.Printf("over the bound %s: %d of %d %v", when, len(over), len(results), over)
	if len(results) > 0 {
		worst := slices.MaxFunc(results, func(a, b result) int { return cmp.Compare(a.ratio(), b.ratio()) })
		fmt.Printf("; worst ratio %.2f× (loop %d)", worst.ratio(), worst.index)
	}
	fmt.Println()
}

func geometricMean(results []result, of func(result) float64) float64 {
	var sum float64
	for _, r := range results {
		sum += math.Log(of(r))
	}
	return math.Exp(sum / float64(len(results)))
}
