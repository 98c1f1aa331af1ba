package host

import (
	"math/bits"
	"sync"

	"github.com/puzpuzpuz/xsync/v3"
)

// Map reads without a lock. Writers take one, since xsync's would otherwise wait
// for a resize on a sync.Cond, which is fatal across a synctest bubble.
type Map[K ~uint64 | ~uintptr, V any] struct {
	entries *xsync.MapOf[K, *V]
	writing sync.Mutex
}

// NewMap returns a map whose hash is one multiplication. Keys must not come from users.
func NewMap[K ~uint64 | ~uintptr, V any]() *Map[K, V] {
	return &Map[K, V]{entries: xsync.NewMapOfWithHasher[K, *V](func(key K, seed uint64) uint64 {
		hi, lo := bits.Mul64(uint64(key)^seed, 0x9e3779b97f4a7c15)
		return hi ^ lo
	})}
}

// Load returns the key's value, or nil.
func (m *Map[K, V]) Load(key K) *V {
	value, _ := m.entries.Load(key)
	return value
}

// Ensure returns the key's value, which create makes if there is none.
func (m *Map[K, V]) Ensure(key K, create func() *V) *V {
	if value := m.Load(key); value != nil {
		return value
	}
	fresh := create()
	m.writing.Lock()
	defer m.writing.Unlock()
	value, _ := m.entries.LoadOrStore(key, fresh)
	return value
}

// Delete removes the key.
func (m *Map[K, V]) Delete(key K) {
	m.writing.Lock()
	defer m.writing.Unlock()
	m.entries.Delete(key)
}

// All yields the entries.
func (m *Map[K, V]) All(yield func(K, *V) bool) { m.entries.Range(yield) }
