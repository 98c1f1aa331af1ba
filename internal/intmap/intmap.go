// Package intmap makes concurrent maps that are cheap enough to read on every call.
package intmap

import (
	"math/bits"

	"github.com/puzpuzpuz/xsync/v3"
)

// New returns a map whose hash is one multiplication. Keys must not come from users.
func New[K ~uint64 | ~uintptr, V any]() *xsync.MapOf[K, V] {
	return xsync.NewMapOfWithHasher[K, V](func(key K, seed uint64) uint64 {
		hi, lo := bits.Mul64(uint64(key)^seed, 0x9e3779b97f4a7c15)
		return hi ^ lo
	})
}
