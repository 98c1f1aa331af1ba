package host

import (
	"math/bits"
	"sync"

	"github.com/puzpuzpuz/xsync/v3"
	"go.uber.org/atomic"
)

const cacheBits = 12

// Map reads without a lock. Writers take one, since xsync's would otherwise wait
// for a resize on a sync.Cond, which is fatal across a synctest bubble.
type Map[K ~uint64 | ~uintptr, V any] struct {
	entries *xsync.MapOf[K, *entry[K, V]]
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

// NewMap returns a map whose hash is one multiplication. Keys must not come from users,
// and the largest is not allowed.
func NewMap[K ~uint64 | ~uintptr, V any]() *Map[K, V] {
	return &Map[K, V]{deleted: &entry[K, V]{key: ^K(0)}, entries: xsync.NewMapOfWithHasher[K, *entry[K, V]](func(key K, seed uint64) uint64 {
		hi, lo := bits.Mul64(uint64(key)^seed, 0x9e3779b97f4a7c15)
		return hi ^ lo
	})}
}

func (m *Map[K, V]) cached(key K) *atomic.Pointer[entry[K, V]] {
	return &m.cache[uint64(key)*0x9e3779b97f4a7c15>>(64-cacheBits)]
}

// Load returns the key's value, or nil.
func (m *Map[K, V]) Load(key K) *V {
	e := m.cached(key).Load()
	if e != nil && e.key != key {
		e, _ = m.entries.Load(key)
	}
	if e == nil {
		return nil
	}
	return &e.value
}

// Ensure returns the key's value, which is zero if there was none.
func (m *Map[K, V]) Ensure(key K) *V {
	if e := m.cached(key).Load(); e != nil && e.key == key {
		return &e.value
	}
	return m.ensure(key)
}

func (m *Map[K, V]) ensure(key K) *V {
	if value := m.Load(key); value != nil {
		return value
	}
	m.writing.Lock()
	defer m.writing.Unlock()
	e, _ := m.entries.LoadOrStore(key, &entry[K, V]{key: key})
	if old := m.cached(key).Load(); old == nil || old == m.deleted {
		m.cached(key).Store(e)
	}
	return &e.value
}

// Delete removes the key.
func (m *Map[K, V]) Delete(key K) {
	m.writing.Lock()
	defer m.writing.Unlock()
	if e, ok := m.entries.LoadAndDelete(key); ok {
		m.cached(key).CompareAndSwap(e, m.deleted)
	}
}

// Clear removes all keys.
func (m *Map[K, V]) Clear() {
	m.entries.Range(func(key K, _ *entry[K, V]) bool {
		m.Delete(key)
		return true
	})
}
