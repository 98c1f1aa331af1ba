package main

import "slices"

// distant is how many times slower than at its best a cache line must travel for
// the cores to count as far apart.
const distant = 2.5

type loopSample struct {
	size, impl string
	time, line float64
}

func (r *results) addLoop(size, impl string, time, line float64) {
	r.table("Loop") // It keeps its place among the tables.
	r.loops = append(r.loops, loopSample{size, impl, time, line})
}

// partLoops keeps samples from near and from distant cores apart. Mixed, a median
// would compare one implementation on the first with another on the second.
func (r *results) partLoops() {
	if len(r.loops) == 0 {
		return
	}
	lines := make([]float64, len(r.loops))
	for i, s := range r.loops {
		lines[i] = s.line
	}
	slices.Sort(lines)
	limit := distant * lines[len(lines)/20]
	tables := []*table{r.table("Loop")}
	if lines[len(lines)*9/10] > limit {
		tables = append(tables, r.table("Loop on distant cores"))
	}
	for _, s := range r.loops {
		for i, t := range tables {
			t.reserve(s.size, s.impl)
			if (s.line > limit) == (i == 1) || isSerial(s.impl) {
				t.add(s.size, s.impl, s.time)
			}
		}
	}
}
