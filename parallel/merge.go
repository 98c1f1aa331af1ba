package parallel

import (
	"cmp"
	"math/bits"
	"reflect"
	"slices"
	"unsafe"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/operator"
	"github.com/spindle/spindle/internal/sched"
	"github.com/spindle/spindle/reduce"
)

// source yields the partial results of a reduction.
type source[T any] interface {
	// Compute sets out[i] to the result of so many units from lo + i×units.
	Compute(worker, lo, units int, out []T)
}

// partial is the result of the units from lo to hi.
type partial[T any] struct {
	lo, hi int
	value  T
}

// merger combines partial results as they are made. Each participant keeps a stack
// of those that cannot be combined yet, and in the end the stacks are combined.
type merger[T any] struct {
	// These are written only if they change, which leaves them in the helpers' caches.
	source source[T]
	traits[T]
	// loosely lets any neighbours be combined. Otherwise the order is that of reduce.Tree.
	loosely bool
	stacks  []*stack[T] // By worker id.
	row     []T         // By unit, in place of the stacks.
	_       host.Pad
	loose   []partial[T] // What the stacks held, in order.
}

// traits is an operator, and what is known of it.
type traits[T any] struct {
	op    reduce.Op[T]
	tree  func(parts []T) T
	nans  nanFixer[T] // Or nil.
	batch int         // The most units that are computed before any are combined: a power of two.
	// exact is reduce.IsExact, and same says that op can be compared with the next call's.
	exact, same bool
}

type nanFixer[T any] interface{ Canonical(x T) T }

// plainBatch is the batch for results that take two words at most and refer to nothing.
// A reduction that has no more units keeps its results in a row, and combines them at the end.
const plainBatch = 512

type stack[T any] struct {
	partials []partial[T]
	first    [4]partial[T] // Their room at first, which saves the caller a cache miss.
	batch    []T
	single   [1]T // A batch of one, which alone could share a line with another stack's.
	_        host.Pad
}

// use prepares for a call with that operator.
func (m *merger[T]) use(from source[T], op reduce.Op[T]) {
	if m.same && m.op == op {
		return
	}
	kind, result := reflect.TypeOf(op), reflect.TypeFor[T]()
	m.source, m.traits = from, traits[T]{op: op, batch: 1, exact: reduce.IsExact(op), same: kind.Kind() == reflect.Pointer || kind.Size() == 0 && kind.Comparable()}
	if m.nans, _ = op.(nanFixer[T]); result.Size() <= 16 && result.Kind() != reflect.String && !operator.Refers(result) {
		m.batch, m.tree = plainBatch, operator.TreeOf[T](op)
	}
}

// run returns the combination of all the units of the source.
func (m *merger[T]) run(s *settings, code uintptr, units, iterations int) (total T) {
	if m.nans != nil { // It is built in, and cannot panic.
		return m.nans.Canonical(m.combineAll(s, code, units, iterations))
	}
	sched.Guard(func() { total = m.combineAll(s, code, units, iterations) })
	return total
}

func (m *merger[T]) combineAll(s *settings, code uintptr, units, iterations int) T {
	if s.Kind, s.Merges = cost.Blocks, m.tree == nil; m.loosely {
		s.Kind = cost.Ranges
	} else if m.tree != nil && units <= m.batch {
		if m.row == nil {
			m.row = make([]T, plainBatch)
		}
		s.run((*rowMerger[T])(m), code, units, iterations)
		return m.tree(m.row[:units])
	}
	extend(&m.stacks, s.Pool.Size())
	call := s.Call
	s.run(m, code, units, iterations)
	if own := m.stacks[0]; s.IDs == 1 && len(own.partials) == 1 { // The caller has had it all, as in every small call.
		total := own.partials[0].value
		own.partials[0], own.partials = partial[T]{}, own.partials[:0]
		return total
	}
	// Many participants leave many results, so these are combined by fewer in turn.
	for m.gather(s.IDs); s.IDs > 2*cost.Radix; m.gather(s.IDs) {
		call.Kind, call.Width = cost.Blocks, s.IDs/cost.Radix
		s.Call = call
		s.run((*remerger[T])(m), code+1, len(m.loose), len(m.loose))
	}
	rest := m.loose[:0]
	for _, p := range m.loose {
		rest = m.push(rest, p)
	}
	total := rest[len(rest)-1].value
	for i := len(rest) - 2; i >= 0; i-- {
		total = m.op.Combine(rest[i].value, total)
	}
	clear(m.loose)
	return total
}

// extend makes a slice at least so long.
func extend[E any](s *[]E, length int) {
	if len(*s) < length {
		*s = append(*s, make([]E, length-len(*s))...)
	}
}

// gather empties the stacks of so many worker ids into loose.
func (m *merger[T]) gather(ids int) {
	clear(m.loose)
	m.loose = m.loose[:0]
	for _, s := range m.stacks[:ids] {
		if s != nil {
			m.loose = append(m.loose, s.partials...)
			clear(s.partials)
			s.partials = s.partials[:0]
		}
	}
	if ids > 1 {
		slices.SortFunc(m.loose, func(a, b partial[T]) int { return cmp.Compare(a.lo, b.lo) })
	}
}

func (m *merger[T]) stackOf(worker int) *stack[T] {
	if m.stacks[worker] == nil {
		s := new(stack[T])
		s.partials, s.batch, m.stacks[worker] = s.first[:0], s.single[:], s
	}
	return m.stacks[worker]
}

// Run computes some units, in runs that are whole subtrees.
func (m *merger[T]) Run(worker, lo, hi int) {
	s := m.stackOf(worker)
	host.PrepareWrite(unsafe.Pointer(s))
	if len(s.batch) < m.batch {
		s.batch = make([]T, m.batch)
	}
	for lo < hi {
		units, out := hi-lo, s.batch[:1]
		if !m.loosely {
			units, out = 1, s.batch[:min(m.batch, 1<<bits.TrailingZeros(uint(lo|m.batch)), 1<<(bits.Len(uint(hi-lo))-1))]
		}
		m.source.Compute(worker, lo, units, out)
		p := partial[T]{lo, lo + units*len(out), out[0]}
		if len(out) > 1 {
			p.value = m.tree(out)
		}
		clear(out[:1])
		s.partials, lo = m.push(s.partials, p), p.hi
	}
}

// push adds p to a stack, combined with those before it as far as the order allows.
func (m *merger[T]) push(stack []partial[T], p partial[T]) []partial[T] {
	for len(stack) > 0 {
		left, size := &stack[len(stack)-1], p.hi-p.lo
		if left.hi != p.lo || !m.loosely && (left.hi-left.lo != size || left.lo&size != 0) {
			break
		}
		p.lo, p.value = left.lo, m.op.Combine(left.value, p.value)
		*left, stack = partial[T]{}, stack[:len(stack)-1]
	}
	return append(stack, p)
}

// rowMerger is a merger that uses its row.
type rowMerger[T any] merger[T]

func (m *rowMerger[T]) Run(worker, lo, hi int) { m.source.Compute(worker, lo, 1, m.row[lo:hi]) }

// remerger is a merger whose units are its loose results.
type remerger[T any] merger[T]

func (r *remerger[T]) Run(worker, lo, hi int) {
	m := (*merger[T])(r)
	s := m.stackOf(worker)
	for _, p := range m.loose[lo:hi] {
		s.partials = m.push(s.partials, p)
	}
}
