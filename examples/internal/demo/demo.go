// Package demo holds what the example programs share.
package demo

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"
)

// Main runs a program that takes at most maxArgs arguments after its flags. It
// turns an error into one line and a non-zero exit.
func Main(name string, maxArgs int, run func() error) {
	flag.Parse()
	var err error
	if flag.NArg() > maxArgs {
		err = fmt.Errorf("unexpected argument %q; flags come first, and -h lists them", flag.Arg(maxArgs))
	} else {
		err = run()
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(1)
	}
}

// InRange checks the value of a numeric flag.
func InRange(name string, value, lowest, highest int) error {
	if value < lowest || value > highest {
		return fmt.Errorf("-%s is %d; it must be from %d to %d", name, value, lowest, highest)
	}
	return nil
}

// CheckOutput refuses, before the work, a path that has no directory or is the input file.
func CheckOutput(in, out string) error {
	if _, err := os.Stat(filepath.Dir(out)); err != nil {
		return fmt.Errorf("cannot write %s: %w", out, err)
	}
	source, errIn := os.Stat(in)
	target, errOut := os.Stat(out)
	if errIn == nil && errOut == nil && os.SameFile(source, target) {
		return fmt.Errorf("writing %s would overwrite the input", out)
	}
	return nil
}

// Goroutines is the usual helper that Spindle replaces: even parts and a WaitGroup.
// The caller only waits: on all but short loops, that is faster than running a part.
func Goroutines(n int, body func(lo, hi int)) {
	parts := max(min(runtime.GOMAXPROCS(0), n), 1)
	var wg sync.WaitGroup
	for i := range parts {
		wg.Go(func() { body(n*i/parts, n*(i+1)/parts) })
	}
	wg.Wait()
}

// Time returns how long fn takes.
func Time(fn func()) time.Duration {
	began := time.Now()
	fn()
	return max(time.Since(began), 1)
}
