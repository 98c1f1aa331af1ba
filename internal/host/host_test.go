//go:build !sim

package host_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/spindle/spindle/internal/host"
)

// Each reading of one clock lies between two of the other, so no delay can fail this.
func TestTheClockRunsAtTheRealRate(t *testing.T) {
	outer, began, inner := time.Now(), host.Now(), time.Now()
	time.Sleep(100 * time.Millisecond)
	least, took, most := time.Since(inner), host.Now()-began, time.Since(outer)
	const tolerance = 1.25 // For an emulated counter, and the coarse clock of Windows.
	assert.Greater(t, float64(took)*tolerance, float64(least))
	assert.Less(t, float64(took), float64(most)*tolerance)
}

func TestAGoroutineIsNeverTakenForOneOutsideABubble(t *testing.T) {
	for range 300 { // Descriptors and places in the cache are used again.
		outside := make(chan bool)
		go func() { outside <- host.InBubble() || host.InBubble() }()
		assert.False(t, <-outside)
		synctest.Test(t, func(t *testing.T) {
			inside := make(chan bool)
			go func() { inside <- host.InBubble() && host.InBubble() }()
			assert.True(t, <-inside)
			assert.NotZero(t, host.Bubble())
		})
	}
}
