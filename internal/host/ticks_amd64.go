//go:build !purego && !sim

package host

import (
	"math"
	"time"
)

// calibrateFor gives the counter's rate to about 0.5%.
const calibrateFor = 20 * time.Microsecond

// ticks reads the time-stamp counter.
func ticks() uint64

// tickScale measures the counter against the system's clock.
func tickScale() uint64 {
	// Of several pairs of readings, the closest cannot have been interrupted.
	pair := func() (tick uint64, at time.Duration) {
		closest := uint64(math.MaxUint64)
		for range 4 {
			before, now, after := ticks(), systemClock(), ticks()
			if after-before < closest {
				closest, tick, at = after-before, before+(after-before)/2, now
			}
		}
		return tick, at
	}
	firstTick, began := pair()
	for {
		tick, now := pair()
		if tick < firstTick {
			firstTick, began = tick, now
		} else if now-began >= calibrateFor && tick > firstTick {
			return uint64(float64(now-began) / float64(tick-firstTick) * (1 << scaleBits))
		}
	}
}
