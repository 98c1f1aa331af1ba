// Package race adapts the library to the race detector.
package race

// Expose makes every loop run on two goroutines at least, since
// the detector cannot see a race between pieces that one goroutine ran. The
// library's own tests also turn it off, to check the paths that users get
// without the detector.
var Expose = Enabled
