package host

import (
	"sync"

	"github.com/puzpuzpuz/xsync/v4"
	"go.uber.org/atomic"
)

const cacheBits = 12

// Map reads without a lock. Writers take one, since xsync's would otherwise wait
// for a resize on a sync.Cond, which is fatal across a synctest bubble. The zero value is
// ready. Keys must not come from users, and the largest is not allowed.
type Map[K ~uint64 | ~uintptr, V any] struct {
	entries *xsync.Map[uint64, *entry[K, V]] // Made before the first entry is. Only plain integers get its quick hash.
	writing sync.Mutex
	deleted *entry[K, V]
	// cache has the first entry of each hash, which is 10 ns quicker to find here. It is
	// nil if there has never been one.
	cache [1 << cacheBits]atomic.Pointer[entry[K, V]]
}

type entry[K, V any] struct {
	value V
	key   K
}

// Golden spreads numbers that lie close together over the high bits of their products with it.
const Golden = 0x9e3779b97f4a7c15

func (m *Map[K, V]) cached(key K) *atomic.Pointer[entry[K, V]] {
	return &m.cache[uint64(key)*Golden>>(64-cacheBits)]
}

// Lacks reports true for most keys that have never had a value, and for no key that has one.
// It and Cached are inlined, which counts when the caller's caches are cold.
func (m *Map[K, V]) Lacks(key K) bool { return m.cached(key).Load() == nil }

// Cached returns the key's value if that is quick to find, or else nil.
func (m *Map[K, V]) Cached(key K) *V {
	if e := m.cached(key).Load(); e != nil && e.key == key {
		return &e.value
	}
	return nil
}

// Load returns the key's value, or nil.
func (m *Map[K, V]) Load(key K) *V {
	e := m.cached(key).Load()
	if e != nil && e.key != key {
		e, _ = m.entries.Load(uint64(key))
	}
	if e == nil {
		return nil
	}
	return &e.value
}

// Ensure returns the key's value, which is zero if there was none.
func (m *Map[K, V]) Ensure(key K) *V {
	if value := m.Load(key); value != nil {
		return value
	}
	m.writing.Lock()
	defer m.writing.Unlock()
	if m.entries == nil {
		m.entries, m.deleted = xsync.NewMap[uint64, *entry[K, V]](), &entry[K, V]{key: ^K(0)}
	}
	e, _ := m.entries.LoadOrStore(uint64(key), &entry[K, V]{key: key})
	if old := m.cached(key).Load(); old == nil || old == m.deleted {
		m.cached(key).Store(e)
	}
	return &e.value
}

// Delete removes a key that has had a value.
func (m *Map[K, V]) Delete(key K) {
	m.writing.Lock()
	defer m.writing.Unlock()
	if e, ok := m.entries.LoadAndDelete(uint64(key)); ok {
		m.cached(key).CompareAndSwap(e, m.deleted)
	}
}

// Clear removes all keys.
func (m *Map[K, V]) Clear() {
	m.writing.Lock()
	entries := m.entries
	if m.writing.Unlock(); entries == nil {
		return
	}
	for _, e := range entries.All() {
		m.Delete(e.key)
	}
}
