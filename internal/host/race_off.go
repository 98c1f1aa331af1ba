//go:build !race

package host

// Race reports whether the program was built with -race.
const Race = false

// Unordered calls fn.
func Unordered(fn func()) { fn() }
