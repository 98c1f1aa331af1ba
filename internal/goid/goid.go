// Package goid tells goroutines apart, so that a wait can find out whether it
// is about to block a worker.
package goid

// ID is unique among live goroutines.
type ID uint64
