package sched

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"

	"github.com/spindle/spindle/internal/host"
)

func TestAnOrderTravelsInOneLine(t *testing.T) {
	for range 20 {
		s := newSlot(nil, 0)
		assert.LessOrEqual(t, uintptr(unsafe.Pointer(&s.posted))%64+unsafe.Offsetof(s.callable), uintptr(64))
		assert.Equal(t, uintptr(host.LineSize), unsafe.Offsetof(s.holdLine))
	}
}
