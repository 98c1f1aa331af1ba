package sched

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"

	"github.com/spindle/spindle/internal/host"
)

func TestAnOrderTravelsInOneLine(t *testing.T) {
	for _, s := range newPool(20, false).slots {
		assert.LessOrEqual(t, uintptr(unsafe.Pointer(&s.posted))%64+unsafe.Sizeof(s.orderLine), uintptr(64))
		assert.Equal(t, uintptr(host.LineSize), unsafe.Offsetof(s.holdLine))
	}
}
