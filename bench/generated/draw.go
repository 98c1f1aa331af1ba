package generated

import (
	"math"
	"math/rand/v2"
	"time"
)

// The ranges that loops are drawn from. Iterations and times are log-uniform.
const (
	minIterations, maxIterations = 2, 1_000_000
	minSerial, maxSerial         = 2 * time.Microsecond, 20 * time.Millisecond
	minWorkGap, maxWorkGap       = 2 * time.Microsecond, 200 * time.Microsecond
	idleGap                      = 2 * time.Millisecond

	shareWithoutSetup  = 0.4
	minSetup, maxSetup = 0.01, 0.8 // Of the serial time, uniform.
)

var arrivals = []Arrival{BackToBack, AfterWork, FromIdle}

// Draw returns a seed's loop of this index. It does not depend on the loops before it.
func Draw(seed uint64, index int) *Loop {
	rng := rand.New(rand.NewPCG(seed, uint64(index)))
	l := &Loop{
		Index:   index,
		N:       logUniform(rng, minIterations, maxIterations),
		Serial:  logUniform(rng, minSerial, maxSerial),
		Shape:   shapes[rng.IntN(len(shapes))],
		Arrival: arrivals[rng.IntN(len(arrivals))],
		Wrapped: rng.IntN(2) == 0,
	}
	if rng.Float64() >= shareWithoutSetup {
		l.Setup = time.Duration(float64(l.Serial) * (minSetup + rng.Float64()*(maxSetup-minSetup)))
	}
	switch l.Arrival {
	case AfterWork:
		l.Gap = logUniform(rng, minWorkGap, maxWorkGap)
	case FromIdle:
		l.Gap = idleGap
	}
	l.profile = l.Shape.draw(rng, l.N).scaled(l.N, l.Serial-l.Setup)
	return l
}

func logUniform[T int | float64 | time.Duration](rng *rand.Rand, lowest, highest T) T {
	return T(float64(lowest) * math.Pow(float64(highest)/float64(lowest), rng.Float64()))
}
