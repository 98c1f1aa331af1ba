//go:build !purego && (386 || amd64 || arm64)

package goid

// Current identifies the calling goroutine by the address of its descriptor,
// which never moves.
func Current() ID
