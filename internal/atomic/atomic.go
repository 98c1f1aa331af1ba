//go:build !sim

// Package atomic has the engine's atomic types, which the build tag sim replaces.
package atomic

import "go.uber.org/atomic"

// The types.
type (
	Bool           = atomic.Bool
	Int32          = atomic.Int32
	Int64          = atomic.Int64
	Uint32         = atomic.Uint32
	Uint64         = atomic.Uint64
	Pointer[T any] = atomic.Pointer[T]
)
