//go:build race

package host

import "runtime"

// Race reports whether the program was built with -race.
const Race = true

// Unordered calls fn, and hides its synchronisation from the race detector.
func Unordered(fn func()) {
	runtime.RaceDisable()
	defer runtime.RaceEnable()
	fn()
}
