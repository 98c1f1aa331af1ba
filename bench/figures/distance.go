package main

import (
	"regexp"
	"slices"
)

// distant is how many times slower than at its best a cache line must travel for
// the cores to count as far apart.
const distant = 2.5

// byDistance matches the benchmarks that time a cache line around each sample.
var byDistance = regexp.MustCompile(`^(Benchmark)?(Loop|Entry)\b`)

type loopSample struct {
	table, size, impl   string
	time, before, after float64
}

func (r *results) addLoop(s loopSample) {
	r.table(s.table) // It keeps its place among the tables.
	r.loops = append(r.loops, s)
}

// partLoops keeps samples from near and from distant cores apart, and drops those during
// which the cores moved. Mixed, a median would compare one implementation on the first
// with another on the second.
func (r *results) partLoops() {
	if len(r.loops) == 0 {
		return
	}
	lines := make([]float64, len(r.loops))
	for i, s := range r.loops {
		lines[i] = s.before
	}
	slices.Sort(lines)
	limit := distant * lines[len(lines)/20]
	places := []string{""}
	if lines[len(lines)*9/10] > limit {
		places = append(places, " on distant cores")
	}
	for _, s := range r.loops {
		for i, place := range places {
			t, far := r.table(s.table+place), i == 1
			if t.reserve(s.size, s.impl); (s.before > limit) == far && (s.after > limit) == far || isSerial(s.impl) {
				t.add(s.size, s.impl, s.time)
			}
		}
	}
}
