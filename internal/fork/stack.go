package fork

import (
	"slices"
	"time"
	"unsafe"

	"github.com/spindle/spindle/internal/atomic"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
)

const (
	// publishEvery is how often a stack wants to show its forks to thieves. Doing
	// so costs about 100 ns, counting the joins that then take the lock.
	publishEvery = 4 * time.Microsecond
	// eagerForks is how many of its first forks a stack shows at once: they are the
	// largest, and may all come before a long leaf.
	eagerForks = 16
	// shyDepth bounds the forks that stay hidden because the recursion was short last time.
	shyDepth = 64
	// spareBytes bounds the room that a stack keeps for the forks before its next publish.
	spareBytes = 32 << 10
	// watchEvery is how often stacks are looked at for forks that a long leaf is hiding.
	watchEvery = time.Millisecond
)

// Stack holds the calls that one participant of a recursion has forked and not yet
// joined. Only the goroutine that it was given to may use it.
type Stack[A, R any] struct {
	fn      func(s *Stack[A, R], arg A) R
	args    []A // Replaced only under the lock.
	top     int // args up to here are forks.
	private int // Those from here up have not been published.
	// limit is the top above which a fork publishes. Each join lowers it, so it is reached after so
	// many forks. Counting in Fork would keep that from being inlined.
	limit int

	floor         int // args below here belong to a call that is waiting.
	stride, eager int
	publishedAt   time.Duration
	recursion     *recursion[A, R]
	index         int
	_             host.Pad

	poked     atomic.Bool // A thief found nothing, or a call has panicked.
	_         host.Pad
	stealable atomic.Bool // stolen < public
	guest     atomic.Pointer[sched.Visit]
	running   atomic.Pointer[theft[A, R]] // The innermost.
	awaiting  atomic.Pointer[theft[A, R]]
	alarm     sched.Signal // For the end of that one, or a fork within it.
	_         host.Pad

	mu             host.Mutex
	public, stolen int // args up to there may be taken, and have been.
	thefts         []*theft[A, R]
	silence        int // Looks of the watch since the owner last took the lock.
	seenTop        int // By the last of those.
	_              host.Pad
}

// Fork notes a call of the recursion's function, which an idle worker may take.
// The function must Join each of its forks before it returns.
func (s *Stack[A, R]) Fork(arg A) {
	s.args[s.top] = arg // This store comes first, which expose relies on.
	s.top++
	if s.top > s.limit {
		s.publish()
	}
}

// Join returns the result of the latest fork that has not been joined. It makes
// the call itself, unless another worker has taken it.
func (s *Stack[A, R]) Join() R {
	top := s.top - 1
	s.limit--
	// The store comes before the load, which expose relies on.
	if s.top = top; s.poked.Load() || top < s.private {
		return s.joinSlowly()
	}
	return s.fn(s, s.args[top])
}

// publish shows the forks to thieves, and makes room for all that can come before the next time.
func (s *Stack[A, R]) publish() {
	r, now := s.recursion, host.Now()
	if s.eager > 0 || host.Race {
		s.eager--
	} else {
		s.stride = cost.Pace(s.stride, host.Elapsed(s.publishedAt, now), publishEvery)
	}
	s.publishedAt = now
	forks := min(s.stride, spareBytes/max(int(unsafe.Sizeof(s.args[0])), 1))
	shy := r.shy(now)
	if shy {
		forks = min(forks, shyDepth)
	}
	if !shy && r.stocked == nil {
		r.open()
	}
	s.mu.Lock()
	if s.limit = s.top + forks; s.limit >= len(s.args) {
		s.args = slices.Grow(s.args, 2*s.limit-len(s.args))[:2*s.limit]
	}
	// No thief will poke a shy stack, so one that may need help soon must look for itself.
	if poked := shy && len(r.stacks) > 1 && s.top > shyDepth; s.poked.Load() != poked {
		s.poked.Store(poked)
	}
	if s.silence = 0; !shy {
		s.private = s.top
		s.setPublic(s.top)
	}
	s.mu.Unlock()
	sched.Raise(r.failure.Load())
	if s.stealable.Load() {
		s.announce()
	}
}

func (s *Stack[A, R]) setPublic(public int) {
	if s.public = public; s.stealable.Load() != (s.stolen < public) {
		s.stealable.Store(s.stolen < public)
	}
	if s.stolen < public {
		s.recursion.stocked.Set(s.index, true)
	}
}

// announce sends for a helper, and wakes the nearest sleeper who waits for what this stack is running.
func (s *Stack[A, R]) announce() {
	s.recursion.advertise()
	// A stack that has stolen many calls on top of each other looks no further than there can be waiters.
	for own, steps := s.running.Load(), len(s.recursion.stacks); own != nil && steps > 0; own, steps = own.outer, steps-1 {
		for t := own; t != nil && t.victim != nil && t.victim.awaiting.Load() == t; t = t.within {
			if t.victim.alarm.Notify() {
				return
			}
		}
	}
}

func (s *Stack[A, R]) poke() {
	if s != nil && !s.poked.Load() {
		s.poked.Store(true)
	}
}

// expose publishes the forks of an owner that has been poked and has long not answered, and
// reports whether there were any. A fence in Join would double its cost, so this relies on time
// instead: a processor does not hold a store back for a whole period of the watch. An owner who
// missed the poke had lowered top before, and one who sees it comes for the lock. And what lay
// below top at the last look has been written since then at the latest.
func (s *Stack[A, R]) expose() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.poked.Load() || host.Race { // There every fork is published.
		s.poke()
		s.silence = 0
		return false
	}
	top := host.Peek(&s.top)
	safe := min(top, s.seenTop)
	s.silence, s.seenTop = s.silence+1, top
	if s.silence < 2 || safe <= s.public {
		return false
	}
	s.setPublic(safe)
	return true
}

func (s *Stack[A, R]) joinSlowly() R {
	top := s.top
	if s.top++; top < s.floor {
		panic("task: Join without a Fork")
	}
	if s.poked.Load() {
		s.publish()
		s.limit--
	}
	var t *theft[A, R]
	s.mu.Lock()
	if top < s.stolen {
		last := len(s.thefts) - 1
		t, s.thefts, s.stolen = s.thefts[last], s.thefts[:last], top
	}
	s.top, s.private, s.silence = top, min(s.private, top), 0
	s.setPublic(s.private)
	s.mu.Unlock()
	if t == nil {
		return s.fn(s, s.args[top])
	}
	s.await(t)
	return t.result
}
