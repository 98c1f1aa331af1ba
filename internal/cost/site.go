package cost

import (
	"hash/maphash"
	"math/bits"
	"unsafe"

	"github.com/spindle/spindle/internal/host"
)

// Site keeps the history of one function, under one name, at one order of size.
type Site struct {
	history History
	_       [host.LineSize - 8 - unsafe.Sizeof(History{})]byte // With its key, it fills a line.
}

const (
	sizeBits = 6
	// nameBits bounds the table when names are made up at run time.
	nameBits = 10
)

var (
	seed = maphash.MakeSeed()
	// sites grows with the program's text, not with its running time.
	sites = host.NewMap[uint64, Site]()
)

// Code returns the address of the code of fn, which must be a non-nil func. It
// is reflect's Value.Pointer, except that it tells method values apart.
func Code[F any](fn F) uintptr { return **(**uintptr)(unsafe.Pointer(&fn)) }

// SiteOf returns the site of the given code and name for a call of about this size.
func SiteOf(code uintptr, name string, c *Call) *Site {
	key := uint64(code)<<sizeBits | uint64(bits.Len(uint(c.Iterations)))
	key = key<<sizeBits | uint64(bits.Len(uint(c.Units)))
	if key <<= nameBits; name != "" {
		key |= maphash.String(seed, name) >> (64 - nameBits)
	}
	return sites.Ensure(key)
}

// History returns the history, which a call on another goroutine may be replacing.
func (s *Site) History() *History {
	if host.Race {
		snapshot := host.Peek(&s.history)
		return &snapshot
	}
	return &s.history
}

// Store replaces it. If calls on several goroutines do so at once, any may prevail.
func (s *Site) Store(h History) { host.Poke(&s.history, h) }

func init() { host.AtStart(Forget) }

// Forget makes every site unknown again, for tests and simulations.
func Forget() { sites.Clear() }
