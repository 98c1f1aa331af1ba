// Command scaling measures how even loops scale on this machine, and prints that beside the
// simulator's prediction for it. It takes about a minute, most of it for the prediction.
//
//	go -C bench run ./scaling
package main

import "time"

var sizes = []time.Duration{2 * time.Microsecond, 20 * time.Microsecond, 200 * time.Microsecond, 2 * time.Millisecond}

// widths are every second power of two from 2, and all the cores.
func widths(cores int) (all []int) {
	for n := 2; n < cores; n *= 4 {
		all = append(all, n)
	}
	return append(all, cores)
}
