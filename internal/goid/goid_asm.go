//go:build !purego && (amd64 || arm64)

package goid

// Cheap reports whether Current takes nanoseconds, not microseconds.
const Cheap = true

// Current identifies the calling goroutine by the address of its descriptor,
// which never moves.
func Current() ID
