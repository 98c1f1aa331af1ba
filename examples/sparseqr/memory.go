package main

import "fmt"

const (
	// maxBytes bounds the memory of a factorisation. With the 1.2 GB that the Go
	// runtime reserves, a run then fits in 4 GB of address space.
	maxBytes = 2 << 30
	// maxEntries and maxColumns keep reading and ordering, which come before the forecast, within maxBytes.
	maxEntries = 10_000_000
	maxColumns = 2_000_000

	// What the matrix, the plan and the task graph hold for each item, with the slack that append leaves.
	bytesPerEntry  = 24
	bytesPerRow    = 48
	bytesPerColumn = 64
	bytesPerFront  = 800
	// frontCopies allows for a front that is done, which keeps its place until the collector has run.
	frontCopies = 2
)

// forecast adds up the bytes that a factorisation will need, before it takes them.
type forecast struct {
	kept    int64 // Until the end: the matrix, the plan and R.
	waiting int64 // In contributions whose parent is still to come.
	peak    int64 // In fronts and contributions, if they run in order.
	total   int64 // In fronts and contributions, if all were held at once.
}

func newForecast(a *matrix) forecast {
	return forecast{kept: bytesPerEntry*int64(a.entries) + bytesPerRow*int64(len(a.rows)) + bytesPerColumn*int64(a.width)}
}

// room is what fronts and contributions may take at one time.
func (m *forecast) room() int64 { return (maxBytes - m.kept) / frontCopies }

// add counts the next front, and fails once the factorisation cannot fit.
func (m *forecast) add(f *front) error {
	working, result := f.bytes()
	m.kept += bytesPerFront + 8*int64(cap(f.columns)) + 8*f.sizeOfR()
	m.total += working + result
	m.waiting += result
	m.peak = max(m.peak, m.waiting+working)
	for _, child := range f.children {
		_, consumed := child.bytes()
		m.waiting -= consumed
	}
	if m.peak > m.room() {
		return fmt.Errorf("the factor is too large: at a front of %d×%d it needs at least %d MiB, and the limit is %d MiB",
			f.height, len(f.columns), (m.kept+frontCopies*m.peak)>>20+1, maxBytes>>20)
	}
	return nil
}

// budget returns the graph's budget, given the one asked for. Zero means none.
func (m *forecast) budget(asked int64) int64 {
	if m.total > m.room() && (asked == 0 || asked > m.room()) {
		return m.room()
	}
	return asked
}
