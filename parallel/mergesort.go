package parallel

import (
	"math/bits"
	"slices"
	"sort"
	"sync"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/fork"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
)

// SortFunc sorts s as [slices.SortStableFunc] does: cmp is negative if a comes before b, and
// equal elements keep their order. It calls cmp from several goroutines at once, O(n log n)
// times for any input. The extra memory is as much again as s. If cmp panics, s still has
// all its elements.
func SortFunc[S ~[]E, E any](s S, cmp func(a, b E) int, opts ...Option) {
	mustHave(cmp != nil, "cmp")
	var call settings
	if call.apply(opts, 0); len(s) <= 3*sortLeaf/2 {
		sched.Guard(func() { slices.SortStableFunc(s, cmp) })
		return
	}
	m, home := host.BorrowFor[mergeSort[E]](len(s))
	m.sides, m.cmp = [2][]E{s, slices.Grow(m.sides[1][:0], len(s))[:len(s)]}, cmp
	m.run(&call)
	clear(m.sides[1])
	m.sides[0], m.cmp = nil, nil
	home.Put(m)
}

const (
	sortLeaf = 8
	// forkLeaf is the most elements that are sorted without a fork. Stealing less costs more than it saves.
	forkLeaf = 128
	// mergeLeaf is the most elements that are merged in one piece. Cutting takes a binary search.
	mergeLeaf = 2048
)

// mergeSort sorts four quarters, merges them in pairs into a spare slice, and merges those back.
type mergeSort[E any] struct {
	sides [2][]E // The user's slice, and the spare.
	cmp   func(a, b E) int

	mu      sync.Mutex
	halfway []run // Those that a panic has left whole only in the spare.
}

type run struct{ lo, hi int }

// step is a call that can be forked: to sort left, or else to merge it with right.
type step struct {
	merging     bool
	left, right run
	from, to    int // The side that a merge reads, and where it starts to write in the other.
}

type steps = fork.Stack[step, struct{}]

func (m *mergeSort[E]) run(call *settings) {
	defer m.restore()
	n := len(m.sides[0])
	if n <= forkLeaf {
		sched.Guard(func() { m.sort(nil, 0, n) })
		return
	}
	call.Code, call.Kind, call.Iterations = cost.Code(m.cmp), cost.Blocks, n
	fork.Run(&call.Call, m.do, step{left: run{0, n}})
}

func (m *mergeSort[E]) do(stack *steps, st step) (_ struct{}) {
	if st.merging {
		m.merge(stack, st)
	} else {
		m.sort(stack, st.left.lo, st.left.hi)
	}
	return
}

func (m *mergeSort[E]) sort(stack *steps, lo, hi int) {
	s, half := m.sides[0], lo+(hi-lo)/2
	if hi-lo <= sortLeaf {
		slices.SortStableFunc(s[lo:hi], m.cmp)
		return
	}
	first, third := lo+(half-lo)/2, half+(hi-half)/2
	forks := hi-lo > forkLeaf
	if forks {
		stack.Fork(step{left: run{third, hi}})
		stack.Fork(step{left: run{half, third}})
		stack.Fork(step{left: run{first, half}})
		m.sort(stack, lo, first)
		stack.Join()
		stack.Join()
		stack.Join()
	} else {
		m.sort(stack, lo, first)
		m.sort(stack, first, half)
		m.sort(stack, half, third)
		m.sort(stack, third, hi)
	}
	if m.cmp(s[half], s[half-1]) >= 0 && m.cmp(s[first], s[first-1]) >= 0 && m.cmp(s[third], s[third-1]) >= 0 {
		return
	}
	lower, upper := step{true, run{lo, first}, run{first, half}, 0, lo}, step{true, run{half, third}, run{third, hi}, 0, half}
	if forks {
		stack.Fork(upper)
		m.merge(stack, lower)
		stack.Join()
	} else {
		m.merge(stack, lower)
		m.merge(stack, upper)
	}
	merged := false
	defer func() {
		if !merged {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.halfway = append(m.halfway, run{lo, hi})
		}
	}()
	m.merge(stack, step{true, run{lo, half}, run{half, hi}, 1, lo})
	merged = true
}

func (m *mergeSort[E]) restore() {
	for _, r := range m.halfway {
		copy(m.sides[0][r.lo:r.hi], m.sides[1][r.lo:r.hi])
	}
}

func (m *mergeSort[E]) merge(stack *steps, st step) {
	left, right := st.left, st.right
	a, b := m.sides[st.from][left.lo:left.hi], m.sides[st.from][right.lo:right.hi]
	if len(a)+len(b) <= mergeLeaf {
		mergeInto(m.sides[1-st.from][st.to:][:len(a)+len(b)], a, b, m.cmp)
		return
	}
	// The longer is halved, and the other is cut where that element belongs.
	i, j := len(a)/2, len(b)/2
	if len(a) >= len(b) {
		j = sort.Search(len(b), func(k int) bool { return m.cmp(b[k], a[i]) >= 0 })
	} else {
		i = sort.Search(len(a), func(k int) bool { return m.cmp(b[j], a[k]) < 0 })
	}
	stack.Fork(step{true, run{left.lo + i, left.hi}, run{right.lo + j, right.hi}, st.from, st.to + i + j})
	m.merge(stack, step{true, run{left.lo, left.lo + i}, run{right.lo, right.lo + j}, st.from, st.to})
	stack.Join()
}

func mergeInto[E any](out, a, b []E, cmp func(a, b E) int) {
	if len(a) > 2*sortLeaf && len(b) > 0 && cmp(b[len(b)-1], a[0]) < 0 {
		copy(out[copy(out, b):], a)
		return
	}
	// Which is next cannot be guessed, so it is chosen without a branch, and at both ends at once.
	i, j, lastA, lastB := 0, 0, len(a)-1, len(b)-1
	for i < lastA && j < lastB {
		heads, tails := [2]*E{&a[i], &b[j]}, [2]*E{&b[lastB], &a[lastA]}
		firstFromB := negative(cmp(*heads[1], *heads[0]))
		lastFromA := negative(cmp(*tails[0], *tails[1]))
		out[i+j] = *heads[firstFromB]
		out[lastA+lastB+1] = *tails[lastFromA]
		i, j, lastA, lastB = i+1-firstFromB, j+firstFromB, lastA-lastFromA, lastB-1+lastFromA
	}
	a, b = a[:lastA+1], b[:lastB+1]
	for i < len(a) && j < len(b) {
		heads := [2]*E{&a[i], &b[j]}
		fromB := negative(cmp(*heads[1], *heads[0]))
		out[i+j] = *heads[fromB]
		i, j = i+1-fromB, j+fromB
	}
	copy(out[i+j+copy(out[i+j:], a[i:]):], b[j:])
}

// negative is 1 if n is, and else 0.
func negative(n int) int { return int(uint(n) >> (bits.UintSize - 1)) }
