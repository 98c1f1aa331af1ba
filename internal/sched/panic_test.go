package sched

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAHeardPanicLeavesNoTimer(t *testing.T) {
	p := Capture("boom")
	first := p.watch.Load()
	second := Capture(p).watch.Load()
	p.Heard()
	assert.False(t, first.stop())
	assert.False(t, second.stop())
}
