package task

import (
	"maps"
	"slices"
	"unsafe"

	"github.com/spindle/spindle/internal/atomic"
	"github.com/spindle/spindle/internal/host"
)

// minPrune is the fewest entries worth sweeping for finished tasks.
const minPrune = 64

// accesses turns what tasks read and write into dependencies. One lock covers all
// the keys of a task, so that concurrent submissions cannot form a cycle.
type accesses struct {
	mu      host.Mutex
	used    atomic.Bool
	byKey   map[unsafe.Pointer]*usage
	pruneAt int
	most    int // The most keys that byKey has had.
}

// usage is the last writer of a key, and the readers since.
type usage struct {
	writer  *Task
	readers []*Task
}

func (a *accesses) order(t *Task, opts []Option) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.byKey) >= a.pruneAt {
		a.prune(succeeded)
	}
	for i := range opts {
		if o := &opts[i]; o.key != nil {
			u := a.byKey[o.key]
			if u == nil {
				u = new(usage)
				a.byKey[o.key] = u
			}
			u.add(t, o.kind == writesOption)
		}
	}
}

func (u *usage) add(t *Task, writes bool) {
	if u.writer == t {
		return
	}
	if u.writer != nil {
		t.follow(u.writer)
	}
	if !writes {
		if n := len(u.readers); n >= minPrune && n == cap(u.readers) {
			u.readers = slices.DeleteFunc(u.readers, succeeded)
			u.readers = slices.Grow(u.readers, len(u.readers))
		}
		u.readers = append(u.readers, t)
		return
	}
	for _, reader := range u.readers {
		if reader != t {
			t.follow(reader)
		}
	}
	if clear(u.readers); cap(u.readers) > minPrune {
		u.readers = nil
	}
	u.writer, u.readers = t, u.readers[:0]
}

// succeeded reports whether following t would have no effect. A node in a graph runs again.
func succeeded(t *Task) bool { return t == nil || t.visible && t.state.Load() == done }

// prune forgets keys that order nothing any more. It runs each time the table doubles.
func (a *accesses) prune(over func(*Task) bool) {
	if a.byKey == nil {
		a.used.Store(true)
		a.byKey = map[unsafe.Pointer]*usage{}
	}
	a.most = max(a.most, len(a.byKey))
	maps.DeleteFunc(a.byKey, func(_ unsafe.Pointer, u *usage) bool {
		u.readers = slices.DeleteFunc(u.readers, over)
		return over(u.writer) && len(u.readers) == 0
	})
	// A map never shrinks, and a pass over it takes as long as when it was full.
	if a.most > 4*max(len(a.byKey), minPrune) {
		a.byKey, a.most = maps.Collect(maps.All(a.byKey)), 0
	}
	a.pruneAt = max(2*len(a.byKey), minPrune)
}

// sweep lets go of the data of finished tasks, failed ones too, once a wait has seen them end.
func (a *accesses) sweep() {
	if !a.used.Load() {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.byKey) > 0 {
		a.prune(func(t *Task) bool { return t == nil || t.ended() })
	}
}
