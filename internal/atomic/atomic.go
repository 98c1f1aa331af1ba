//go:build !sim

package atomic

import (
	stdatomic "sync/atomic"

	"go.uber.org/atomic"
)

//nolint:revive // They are documented where they come from.
type (
	Bool           = atomic.Bool
	Int32          = atomic.Int32
	Int64          = atomic.Int64
	Uint32         = stdatomic.Uint32
	Uint64         = atomic.Uint64
	Pointer[T any] = atomic.Pointer[T]
)

// Packed32 takes 4 bytes, where Int32 is aligned like a pointer.
type Packed32 = stdatomic.Int32
