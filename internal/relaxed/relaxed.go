// Package relaxed adds unordered stores to atomic integers. Go's atomic store is
// a full fence, about 5 ns, which would be half the cost of a node in a graph.
// Readers see an old or a new value, as Go's memory model promises for a word.
package relaxed

import (
	"math/bits"
	"unsafe"

	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/cpu"
	"github.com/spindle/spindle/internal/race"
)

// Int32 is an atomic integer that can also be set without a fence.
type Int32 struct{ atomic.Int32 }

// Set stores v. Whatever synchronises next publishes it.
func (x *Int32) Set(v int32) {
	if race.Enabled {
		x.Store(v)
	} else {
		*(*int32)(unsafe.Pointer(x)) = v
	}
}

// Counter is an atomic count that a sole writer can also raise without a fence.
type Counter struct {
	_ cpu.Align64
	atomic.Int64
}

// Bump adds one. shared says that there may be other writers.
func (x *Counter) Bump(shared bool) {
	if race.Enabled || bits.UintSize < 64 || shared {
		x.Inc()
	} else {
		*(*int64)(unsafe.Pointer(x))++
	}
}
