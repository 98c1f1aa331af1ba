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
	sites host.Map[Key, Site]
)

// Code returns the address of the code of fn, which must be a non-nil func. It
// is reflect's Value.Pointer, except that it tells method values apart.
func Code[F any](fn F) uintptr { return **(**uintptr)(unsafe.Pointer(&fn)) }

// Name is what a user calls a loop. The zero value is no name.
type Name struct {
	Text string
	hash Key
}

// Named returns the Name with that text.
func Named(text string) Name {
	if text == "" {
		return Name{}
	}
	return Name{text, Key(maphash.String(seed, text) >> (64 - nameBits))}
}

// Key stands for a function, a name and an order of size.
type Key uint64

// Key returns the key of the given code under this name, for a call of about this size.
func (n *Name) Key(code uintptr, c *Call) Key {
	sizes := Key(bits.Len(uint(c.Iterations)))<<sizeBits | Key(bits.Len(uint(c.Units)))
	return (Key(code)<<(2*sizeBits)|sizes)<<nameBits | n.hash
}

// Cached returns the key's site if that is quick to find, or else nil.
func (k Key) Cached() *Site { return sites.Cached(k) }

// Site returns the key's site.
func (k Key) Site() *Site { return sites.Ensure(k) }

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
func Forget() {
	sites.Clear()
	splits.Clear()
}
