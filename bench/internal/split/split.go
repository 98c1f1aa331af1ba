// Package split is the loop helper that people write by hand: even parts, a goroutine each.
package split

import "sync"

// Form says what the caller does once it has started the parts. Neither is
// faster at every size, so a fair comparison times both.
type Form int

const (
	// CallerWorks runs one part on the caller. It saves a goroutine, but the last
	// one started waits in the caller's run queue until another P steals it.
	CallerWorks Form = iota
	// CallerWaits starts every part.
	CallerWaits
)

// Forms lists both.
var Forms = []Form{CallerWorks, CallerWaits}

// WaitSuffix ends the name of a rival in the form CallerWaits.
const WaitSuffix = "-wait"

// Name is what a rival is called in this form.
func (f Form) Name(rival string) string {
	if f == CallerWaits {
		return rival + WaitSuffix
	}
	return rival
}

// Start cuts [0, n) into even parts. It hands them to spawn, except the caller's own, which it runs.
func (f Form) Start(n, parts int, body, spawn func(lo, hi int)) {
	parts = min(parts, n)
	if parts == 0 {
		return
	}
	for i := 1; i < parts; i++ {
		spawn(n*i/parts, n*(i+1)/parts)
	}
	if f == CallerWaits {
		spawn(0, n/parts)
	} else {
		body(0, n/parts)
	}
}

// Goroutines returns a loop that starts its parts with the go statement.
func (f Form) Goroutines(parts int) func(n int, body func(lo, hi int)) {
	return f.Through(parts, func(part func()) { go part() })
}

// Through returns a loop that hands its parts to submit, and waits on a WaitGroup.
func (f Form) Through(parts int, submit func(part func())) func(n int, body func(lo, hi int)) {
	return func(n int, body func(lo, hi int)) {
		var wg sync.WaitGroup
		f.Start(n, parts, body, func(lo, hi int) {
			wg.Add(1)
			submit(func() { body(lo, hi); wg.Done() })
		})
		wg.Wait()
	}
}
