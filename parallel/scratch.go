package parallel

import (
	"fmt"
	"iter"
	"sync"

	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/pool"
)

// Scratch is per-worker storage that outlives calls. Worker ids are unique only
// within a call, so each call takes a [Lease]; nested and concurrent calls get
// different ones. One lease is kept for good, and more for as long as they are
// used. The zero value is ready, and must not be copied.
type Scratch[T any] struct {
	// Prepare, if set, is called by a worker on its first Get under each lease. It
	// finds a zero T or what an earlier lease left, and can allocate or clear it.
	Prepare func(*T)

	kept atomic.Pointer[Lease[T]] // For good.
	idle sync.Pool                // The others, which the collector takes once they go unused.
}

// shelfSize is the cells in a shelf, and the shelves in a lease.
const shelfSize = 64

var _ [shelfSize * shelfSize]struct{} = [pool.MaxWorkers]struct{}{}

// Lease is a T for each worker of one call.
type Lease[T any] struct {
	shelves [shelfSize]atomic.Pointer[[shelfSize]*cell[T]]
	owner   *Scratch[T]
	_       host.Pad
	// term tells this lease of the storage from earlier ones. It is odd while out.
	term uint64
	_    host.Pad
}

type cell[T any] struct {
	_     host.Pad
	term  uint64 // The last one under which it was prepared.
	value T
	_     host.Pad
}

// Lease returns storage for one call, which the caller must Release.
func (s *Scratch[T]) Lease() (l *Lease[T]) {
	if l = s.kept.Swap(nil); l == nil {
		l, _ = s.idle.Get().(*Lease[T])
	}
	if l == nil {
		l = &Lease[T]{owner: s}
	}
	l.term++
	return l
}

// Release lets a later call reuse the storage.
func (l *Lease[T]) Release() {
	if l.term&1 == 0 {
		panic("parallel: the Lease was released twice")
	}
	l.term++
	if !l.owner.kept.CompareAndSwap(nil, l) {
		l.owner.idle.Put(l)
	}
}

// Get returns the value for the worker id that the body was given. It has cache
// lines to itself, and is made on first use.
func (l *Lease[T]) Get(worker int) *T {
	if uint(worker) >= pool.MaxWorkers {
		panic(fmt.Sprintf("parallel: worker is %d; it must be the id that the body was given", worker))
	}
	shelf := &l.shelves[worker/shelfSize]
	if shelf.Load() == nil {
		shelf.CompareAndSwap(nil, new([shelfSize]*cell[T]))
	}
	place := &shelf.Load()[worker%shelfSize]
	if *place == nil {
		*place = new(cell[T])
	}
	c := *place
	if c.term != l.term {
		if l.term&1 == 0 {
			panic("parallel: Get on a Lease that was released")
		}
		if c.term = l.term; l.owner.Prepare != nil {
			l.owner.Prepare(&c.value)
		}
	}
	return &c.value
}

// All yields the values that were used under this lease. Call it after the loop.
func (l *Lease[T]) All() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for i := range l.shelves {
			shelf := l.shelves[i].Load()
			for j := 0; shelf != nil && j < shelfSize; j++ {
				if c := shelf[j]; c != nil && c.term == l.term && !yield(&c.value) {
					return
				}
			}
		}
	}
}
