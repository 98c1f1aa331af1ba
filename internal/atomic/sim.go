//go:build sim

package atomic

import (
	"unsafe"

	"github.com/spindle/spindle/internal/sim"
)

// Only one goroutine of a simulation runs at a time, so they need only be charged for.
//
//nolint:revive // They stand for those of go.uber.org/atomic.
type (
	Bool           = value[bool]
	Int32          = number[int32]
	Packed32       = number[int32]
	Int64          = number[int64]
	Uint32         = number[uint32]
	Uint64         = number[uint64]
	Pointer[T any] = value[*T]
)

type value[T comparable] struct{ v T }

func (x *value[T]) write() *T {
	sim.Access(unsafe.Pointer(x), true)
	return &x.v
}

func (x *value[T]) Load() T {
	sim.Access(unsafe.Pointer(x), false)
	return x.v
}

func (x *value[T]) Store(v T) { *x.write() = v }

func (x *value[T]) Swap(v T) (old T) {
	p := x.write()
	old, *p = *p, v
	return old
}

func (x *value[T]) CompareAndSwap(old, v T) bool {
	p := x.write()
	equal := *p == old
	if equal {
		*p = v
	}
	return equal
}

type number[T int32 | int64 | uint32 | uint64] struct{ value[T] }

func (x *number[T]) Add(n T) T {
	p := x.write()
	*p += n
	return *p
}

func (x *number[T]) And(mask T) { *x.write() &= mask }
func (x *number[T]) Or(mask T)  { *x.write() |= mask }

func (x *number[T]) Sub(n T) T { return x.Add(-n) }
func (x *number[T]) Inc() T    { return x.Add(1) }
func (x *number[T]) Dec() T    { return x.Sub(1) }

// Publish is a store whose miss overlaps with what follows.
func Publish(x *Uint64, v uint64) {
	sim.Unfenced(unsafe.Pointer(x))
	x.v = v
}
