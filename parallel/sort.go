package parallel

import (
	"cmp"
	"math/bits"
	"reflect"
	"slices"
	"sort"
	"strings"
	"unsafe"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/fork"
)

// Sort sorts s into the order of [slices.Sort], in which NaNs come first. The result is the
// same for any number of workers. No input takes more than O(n log n) time, and the extra
// memory is as much again as s.
func Sort[S ~[]E, E cmp.Ordered](s S, opts ...Option) {
	if len(s) <= shortSort {
		slices.Sort(s)
		return
	}
	if slices.IsSorted(s) {
		return
	}
	if isReversed(s) {
		slices.Reverse(s)
		return
	}
	switch kind := reflect.TypeFor[E]().Kind(); {
	case kind == reflect.String:
		SortFunc(recast[string](s), strings.Compare, opts...)
	case unsafe.Sizeof(s[0]) == 1:
		sortNumbers(recast[uint8](s), kind, opts)
	case unsafe.Sizeof(s[0]) == 2:
		sortNumbers(recast[uint16](s), kind, opts)
	case unsafe.Sizeof(s[0]) == 4:
		sortNumbers(recast[uint32](s), kind, opts)
	default:
		sortNumbers(recast[uint64](s), kind, opts)
	}
}

// shortSort is the most elements that slices.Sort is as quick for.
const shortSort = 256

func isReversed[S ~[]E, E cmp.Ordered](s S) bool {
	for i := 1; i < len(s); i++ {
		if cmp.Less(s[i-1], s[i]) {
			return false
		}
	}
	return true
}

// recast views s as a slice of another type of the same size.
func recast[To any, S ~[]E, E any](s S) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), len(s))
}

// SortFunc sorts s as [slices.SortStableFunc] does: cmp is negative if a comes before b, and
// equal elements keep their order. It calls cmp from several goroutines at once, O(n log n)
// times for any input. The extra memory is as much again as s. If cmp panics, s still has
// all its elements.
func SortFunc[S ~[]E, E any](s S, cmp func(a, b E) int, opts ...Option) {
	mustHave(cmp != nil, "cmp")
	var call settings
	if call.apply(opts, 0); len(s) <= sortLeaf {
		slices.SortStableFunc(s, cmp)
		return
	}
	m := &mergeSort[E]{s, make([]E, len(s)), cmp}
	call.Code, call.Iterations = cost.Code(cmp), len(s)
	fork.Run(&call.Call, m.do, step{kind: sorting, left: run{0, len(s)}})
}

const (
	sortLeaf = 6
	// mergeLeaf is the most elements that are merged or copied in one piece. Cutting takes a binary search.
	mergeLeaf = 2048
)

// mergeSort merges from s into spare and copies back, so s is whole whenever cmp is running.
type mergeSort[E any] struct {
	s, spare []E
	cmp      func(a, b E) int
}

type run struct{ lo, hi int }

// step is a call that can be forked.
type step struct {
	kind        stepKind
	left, right run
	to          int // Where a merge goes, in spare.
}

type stepKind int

const (
	sorting stepKind = iota
	merging
	copying
)

type steps = fork.Stack[step, struct{}]

func (m *mergeSort[E]) do(stack *steps, st step) (_ struct{}) {
	switch st.kind {
	case sorting:
		m.sort(stack, st.left.lo, st.left.hi)
	case merging:
		m.merge(stack, st.left, st.right, st.to)
	case copying:
		m.copyBack(stack, st.left.lo, st.left.hi)
	}
	return
}

func (m *mergeSort[E]) sort(stack *steps, lo, hi int) {
	mid := lo + (hi-lo)/2
	switch {
	case hi-lo <= sortLeaf:
		slices.SortStableFunc(m.s[lo:hi], m.cmp)
		return
	case hi-lo <= 8*sortLeaf:
		m.sort(stack, lo, mid)
		m.sort(stack, mid, hi)
	default:
		stack.Fork(step{kind: sorting, left: run{mid, hi}})
		m.sort(stack, lo, mid)
		stack.Join()
	}
	if m.cmp(m.s[mid], m.s[mid-1]) < 0 {
		m.merge(stack, run{lo, mid}, run{mid, hi}, lo)
		m.copyBack(stack, lo, hi)
	}
}

func (m *mergeSort[E]) merge(stack *steps, left, right run, to int) {
	a, b := m.s[left.lo:left.hi], m.s[right.lo:right.hi]
	if len(a)+len(b) <= mergeLeaf {
		mergeInto(m.spare[to:][:len(a)+len(b)], a, b, m.cmp)
		return
	}
	// The longer is halved, and the other is cut where that element belongs.
	i, j := len(a)/2, len(b)/2
	if len(a) >= len(b) {
		j = sort.Search(len(b), func(k int) bool { return m.cmp(b[k], a[i]) >= 0 })
	} else {
		i = sort.Search(len(a), func(k int) bool { return m.cmp(b[j], a[k]) < 0 })
	}
	stack.Fork(step{merging, run{left.lo + i, left.hi}, run{right.lo + j, right.hi}, to + i + j})
	m.merge(stack, run{left.lo, left.lo + i}, run{right.lo, right.lo + j}, to)
	stack.Join()
}

func mergeInto[E any](out, a, b []E, cmp func(a, b E) int) {
	if len(a) > 2*sortLeaf && len(b) > 0 && cmp(b[len(b)-1], a[0]) < 0 {
		copy(out[copy(out, b):], a)
		return
	}
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		pair := [2]*E{&a[i], &b[j]}
		second := int(uint(cmp(b[j], a[i])) >> (bits.UintSize - 1)) // A branch here would be guessed wrong half the time.
		out[i+j] = *pair[second]
		i, j = i+1-second, j+second
	}
	copy(out[i+j+copy(out[i+j:], a[i:]):], b[j:])
}

func (m *mergeSort[E]) copyBack(stack *steps, lo, hi int) {
	if hi-lo <= 8*mergeLeaf {
		copy(m.s[lo:hi], m.spare[lo:hi])
		return
	}
	mid := lo + (hi-lo)/2
	stack.Fork(step{kind: copying, left: run{mid, hi}})
	m.copyBack(stack, lo, mid)
	stack.Join()
}
