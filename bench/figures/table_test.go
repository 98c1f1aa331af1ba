package main

import (
	"slices"
	"testing"
)

func TestEachCellShowsTheBetterForm(t *testing.T) {
	loops := new(results).table("Loop")
	loops.add("short", "conc", 1)
	loops.add("short", "conc-wait", 2)
	loops.add("long", "conc", 40)
	loops.add("long", "conc-wait", 30)
	loops.keepBetterForms()
	short, long := loops.median("short", "conc"), loops.median("long", "conc")
	if short != 1 || long != 30 || !slices.Equal(loops.impls, []string{"conc"}) {
		t.Errorf("the columns are %v, with times %v and %v", loops.impls, short, long)
	}
}

func TestBaselineHasTheSameCompiler(t *testing.T) {
	loops := &table{impls: []string{"serial", "spindle", "serial-c", "libgomp", "onetbb", "serial-clang", "llvm-omp"}}
	for impl, want := range map[string]string{"spindle": "serial", "onetbb": "serial-c", "serial-clang": "serial", "llvm-omp": "serial-clang"} {
		if got := loops.baseline(impl); got != want {
			t.Errorf("%s is measured against %s, not %s", impl, got, want)
		}
	}
}
