package pool

import (
	"fmt"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"

	"github.com/spindle/spindle/affinity"
	"github.com/spindle/spindle/internal/cpu"
)

func TestSlotLayout(t *testing.T) {
	var s slot
	assert.LessOrEqual(t, unsafe.Sizeof(s.mailbox), uintptr(64))
	assert.Equal(t, uintptr(cpu.LineSize), unsafe.Offsetof(s.claim))
	assert.Equal(t, uintptr(4*cpu.LineSize), unsafe.Sizeof(s))
}

func TestEnvironment(t *testing.T) {
	_, cannotPin := affinity.Allowed()
	plain, _ := New()
	for _, c := range []struct {
		workers, pin string
		size         int
		pinned       bool
		complaint    string
	}{
		{" 5 ", "OFF", 5, false, ""},
		{"many", "", plain.Size(), false, `SPINDLE_WORKERS="many"`},
		{"0", "", plain.Size(), false, `SPINDLE_WORKERS="0"`},
		{"3", "tight", 3, false, `SPINDLE_PIN="tight"`},
		{"3", "60000", 3, false, `SPINDLE_PIN="60000"`},
		{"3", "2-1", 3, false, `SPINDLE_PIN="2-1"`},
		{"3", "compact", 3, true, ""},
	} {
		if c.pinned && cannotPin != nil {
			continue
		}
		var reports []string
		p := fromEnvironment(func(name string) string {
			return map[string]string{"SPINDLE_WORKERS": c.workers, "SPINDLE_PIN": c.pin}[name]
		}, func(format string, args ...any) { reports = append(reports, fmt.Sprintf(format, args...)) })
		assert.Equal(t, c.size, p.Size())
		assert.Equal(t, c.pinned, p.placement != nil)
		if c.complaint == "" {
			assert.Empty(t, reports)
		} else if assert.Len(t, reports, 1) {
			assert.Contains(t, reports[0], c.complaint)
		}
		p.Close()
	}
}

// wakes counts the wakes that a second of loops would ask for, on a made-up clock.
func wakes(w *wakePolicy, work, period time.Duration) (n int) {
	for now := period; now < time.Second; now += period {
		if w.demanded(work, now) {
			w.wokenAt.Store(int64(now))
			n++
		}
	}
	return n
}

func TestOnlyLongOrDenseLoopsWake(t *testing.T) {
	const us = time.Microsecond
	assert.Zero(t, wakes(new(wakePolicy), 30*us, 2000*us))
	assert.Zero(t, wakes(new(wakePolicy), us, 10*us))
	assert.Equal(t, 499, wakes(new(wakePolicy), 200*us, 2000*us))
	eager := wakes(new(wakePolicy), us, us)
	assert.Greater(t, eager, 10_000)

	var harmful wakePolicy
	for range maxFutility {
		harmful.review(0, shortSpin, true)
	}
	assert.Less(t, wakes(&harmful, us, us), 50)
}

func TestCrowdingBacksOffAndRecovers(t *testing.T) {
	var c crowding
	now := time.Hour
	c.add(maxLost/2, now)
	assert.False(t, c.crowded(now))
	c.add(maxLost, now)
	assert.True(t, c.crowded(now))
	now += minShun
	assert.False(t, c.crowded(now))
	c.add(maxLost, now)
	assert.True(t, c.crowded(now+minShun), "a second time lasts longer")
	assert.False(t, c.crowded(now+maxShun))
}
