// Package history remembers what each piece of user code cost on earlier calls.
// It is only ever a first guess: the clock has the last word within a call.
package history

import (
	"hash/maphash"
	"math"
	"math/bits"
	"time"
	"unsafe"

	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/intmap"
)

const (
	// drift is the change in cost, as a factor, that is worth a write. Anything
	// less leaves the line shared between cores, and home ranges where they were.
	drift = 1.25
	// spikeFactor is the rise in cost that must be seen twice running to be believed.
	spikeFactor = 3
	// nameBuckets bounds the table when names are made up at run time.
	nameBuckets = 1 << 10
	// wakePrice is the regret that buys one early wake, which costs 3 to 20 µs.
	wakePrice = 40 * time.Microsecond
	// minRegret is the shortest delay that a wake could have done much about.
	minRegret = 100 * time.Microsecond
	// maxWary is the most calls that one surprise is held against a site.
	maxWary = 64
	// A surprise may be only a preemption, so it counts for firstWary calls unless
	// there was another within the last probation calls.
	firstWary = 4
	probation = 256
)

// Site is the record of one function at one order of size.
type Site struct {
	balance
	cost   atomic.Uint32 // float32 bits: nanoseconds for an iteration, or 0 if unknown.
	spiked atomic.Bool
	wary   atomic.Int32 // Calls left on probation; any beyond that must not trust a cheap start.
}

var (
	seed = maphash.MakeSeed()
	// sites grows with the program's text, not with its running time.
	sites = intmap.New[uint64, Site]()
)

// Code returns the address of the code of fn, which must be a non-nil func. It
// is reflect's Value.Pointer, except that it tells method values apart.
func Code[F any](fn F) uintptr { return **(**uintptr)(unsafe.Pointer(&fn)) }

// Of returns the site of the given code and name for about this many iterations.
func Of(code uintptr, name string, iterations int) *Site {
	key := uint64(code)<<16 | uint64(bits.Len(uint(iterations)))
	if name != "" {
		key |= maphash.String(seed, name) % nameBuckets << 6
	}
	return sites.Ensure(key, func() *Site { return new(Site).reset() })
}

// Forget makes every site unknown again, for tests.
func Forget() {
	for _, s := range sites.All {
		s.reset()
	}
}

func (s *Site) reset() *Site {
	s.cost.Store(0)
	s.wary.Store(0)
	s.spiked.Store(false)
	s.alone.Store(0)
	s.restart()
	return s
}

// Cache makes Of 10 ns cheaper for one goroutine at a time. The zero value is ready.
type Cache [64]struct {
	code uintptr
	name string
	size int
	site *Site
}

// Of is the function of that name.
func (c *Cache) Of(code uintptr, name string, iterations int) *Site {
	size := bits.Len(uint(iterations))
	e := &c[(code/32+uintptr(size+len(name)))%uintptr(len(c))] // Functions are 32 bytes apart.
	if e.code != code || e.size != size || e.name != name {
		e.code, e.name, e.size, e.site = code, name, size, Of(code, name, iterations)
	}
	return e.site
}

// Cost returns the nanoseconds that an iteration took lately, or 0 on the first call.
func (s *Site) Cost() float32 { return math.Float32frombits(s.cost.Load()) }

// Learn notes that so many iterations took so long.
func (s *Site) Learn(took time.Duration, iterations int) {
	actual, expected := float32(max(took, 1)), s.Cost()*float32(iterations)
	// One slow call is more often a preemption than a change.
	spike := expected > 0 && actual > expected*spikeFactor
	if spike != s.spiked.Load() {
		if s.spiked.Store(spike); spike {
			return
		}
	}
	if actual > expected*drift || actual*drift < expected {
		s.cost.Store(math.Float32bits(actual / float32(iterations)))
	}
}

// Regret notes that help would have saved about this much, and that the start
// of the work did not show it. The next calls spend part of that on early wakes.
func (s *Site) Regret(lost time.Duration) {
	if lost < minRegret {
		return
	}
	calls := min(lost/wakePrice, maxWary)
	if s.wary.Load() <= 0 {
		calls = min(calls, firstWary)
	}
	s.wary.Store(int32(calls + probation))
}

// Wary reports whether this call should get help before it looks at the clock.
func (s *Site) Wary() bool { return s.wary.Load() > 0 && s.wary.Dec() >= probation }
