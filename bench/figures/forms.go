package main

import (
	"math"
	"slices"
	"strings"

	"github.com/spindle/spindle/bench/internal/split"
)

// keepBetterForms leaves one column for a rival that ran in both forms. Each
// cell has the form with the lower median.
func (t *table) keepBetterForms() {
	for _, waiting := range slices.Clone(t.impls) {
		plain, isWaiting := strings.CutSuffix(waiting, split.WaitSuffix)
		if !isWaiting || !slices.Contains(t.impls, plain) {
			continue
		}
		for _, c := range t.cases {
			if time := t.median(c, plain); math.IsNaN(time) || t.median(c, waiting) < time {
				t.times[[2]string{c, plain}] = t.times[[2]string{c, waiting}]
			}
		}
		t.impls = slices.DeleteFunc(t.impls, func(impl string) bool { return impl == waiting })
	}
}
