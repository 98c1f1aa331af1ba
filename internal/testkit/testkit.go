// Package testkit holds what the tests of several packages share.
package testkit

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"
	"go.uber.org/goleak"

	"github.com/spindle/spindle/affinity"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
	"github.com/spindle/spindle/internal/split"
	"github.com/spindle/spindle/pool"
)

// Patience is how long a test waits for something that must happen. It only turns a hang into a failure.
const Patience = time.Minute

// Main runs a package's tests and checks for leaked goroutines. Under the race
// detector it keeps the paths that users get without it.
func Main(m *testing.M) {
	split.Expose = false
	goleak.VerifyTestMain(m)
}

// Pool returns a pool that is closed when the test ends.
func Pool(tb testing.TB, workers int, opts ...pool.Option) *pool.Pool {
	tb.Helper()
	p, err := pool.New(append(opts, pool.Workers(workers))...)
	require.NoError(tb, err)
	tb.Cleanup(p.Close)
	return p
}

// Width is the most participants that the pool would give a loop now.
func Width(p *pool.Pool) int {
	engine := (*sched.Pool)(p)
	engine.Refresh(host.Now())
	return engine.Width()
}

// NeedPinning skips the test where threads cannot be bound.
func NeedPinning(tb testing.TB) []affinity.CPU {
	tb.Helper()
	cpus, err := affinity.Allowed()
	if err != nil {
		tb.Skip(err)
	}
	return cpus
}

// EachMode runs a test on an unpinned and on a pinned pool.
func EachMode(t *testing.T, workers int, test func(t *testing.T, p *pool.Pool)) {
	t.Run(fmt.Sprint(workers, " unpinned"), func(t *testing.T) { test(t, Pool(t, workers)) })
	t.Run(fmt.Sprint(workers, " pinned"), func(t *testing.T) {
		NeedPinning(t)
		test(t, Pool(t, workers, pool.Pinned(affinity.Spread)))
	})
}

// Until waits for a condition without telling the pool, and panics if it never holds.
func Until(cond func() bool) {
	for began := time.Now(); !cond(); time.Sleep(50 * time.Microsecond) {
		if time.Since(began) > Patience {
			panic("testkit: the condition never held")
		}
	}
}

// Barrier returns a function that returns once it has been called n times.
func Barrier(n int) (meet func()) {
	var arrived atomic.Int32
	return func() {
		arrived.Inc()
		Until(func() bool { return int(arrived.Load()) >= n })
	}
}

// Peak records the highest value of an amount that goroutines change.
type Peak struct {
	mu        sync.Mutex
	now, Most int64
}

// Add changes the current amount, and returns it.
func (p *Peak) Add(n int64) int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.now += n
	p.Most = max(p.Most, p.now)
	return p.now
}

// Spin keeps the CPU busy for about d, also where time.Now is coarse.
func Spin(d time.Duration) {
	for began := host.Now(); host.Now()-began < d; { //nolint:revive // Spinning is the point.
	}
}

// Recovered returns what fn panicked with, or nil.
func Recovered(fn func()) (value any) {
	defer func() { value = recover() }()
	fn()
	return nil
}

// Misuse checks that fn panics with a message that contains want.
func Misuse(tb testing.TB, want string, fn func()) {
	tb.Helper()
	require.Contains(tb, fmt.Sprint(Recovered(fn)), want)
}

// Exits reports whether fn calls runtime.Goexit.
func Exits(fn func()) bool {
	result := make(chan bool)
	go func() {
		exited := true
		defer func() { result <- exited }()
		fn()
		exited = false
	}()
	return <-result
}

// Collected hands use a buffer, and returns once the collector has freed it.
func Collected(use func(buffer *[1 << 16]byte)) {
	var freed atomic.Bool
	buffer := new([1 << 16]byte)
	runtime.AddCleanup(buffer, freed.Store, true)
	use(buffer)
	Until(func() bool { runtime.GC(); return freed.Load() })
}

// NoAllocs checks that fn allocates nothing in steady state.
func NoAllocs(t *testing.T, name string, fn func()) {
	t.Helper()
	if host.Race {
		t.Skip("sync.Pool drops items under the race detector")
	}
	if !host.ReusesIDs {
		t.Skip("a goroutine's record is made anew for each use where its ID is not reused")
	}
	// testing.AllocsPerRun would set GOMAXPROCS to 1, and nothing would be shared.
	const calls = 500
	var before, after runtime.MemStats
	for range 2 {
		runtime.ReadMemStats(&before)
		for range calls {
			fn()
		}
		runtime.ReadMemStats(&after)
	}
	require.Zero(t, (after.Mallocs-before.Mallocs)/calls, name)
}

// CaptureLog returns a function that gives what has been logged during the test.
func CaptureLog(tb testing.TB) func() string {
	var out lockedBuffer
	log.SetOutput(&out)
	tb.Cleanup(func() { log.SetOutput(os.Stderr) })
	return func() string {
		out.mu.Lock()
		defer out.mu.Unlock()
		return out.text.String()
	}
}

type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}
