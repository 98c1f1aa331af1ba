package parallel

import (
	"sync"

	"github.com/spindle/spindle/internal/cost"
)

// Chunks cuts [0, n) into min(n, k) chunks, and calls body once for each, with its number and
// its bounds. These depend only on n and k: the chunks are in order, and the first n%k of
// them have one index more than the rest. Use it where [For] would not do, because the code
// keeps a result for each chunk or works the bounds out again. It panics if k is less than 1.
//
// On a pinned pool whose workers are free, a chunk runs on the same CPU call after call,
// unless the loop is too short to be worth sharing in full. So memory that a chunk has touched
// first stays near it. [Grain], [Align] and [Tile] are refused.
func Chunks(n, k int, body func(chunk, lo, hi int), opts ...Option) {
	mustHave(body != nil, "body")
	k = min(positive("the number of chunks", k), n)
	var s settings
	if s.apply(opts, 1); s.grain > 0 || s.align > 1 || s.tiled {
		panic("parallel: Chunks takes no Grain, Align or Tile, since n and k fix its chunks")
	}
	if n <= 0 {
		return
	}
	if s.Kind = cost.Items; s.Pool.Pinned() {
		s.Kind = cost.Fixed
	}
	c := chunkings.Get().(*chunking)
	*c = chunking{evenly{n / k, n % k}, body}
	s.run(c, cost.Code(body), k, n)
	c.body = nil
	chunkings.Put(c)
}

// evenly cuts a range into parts of a size, of which the first few have one index more.
type evenly struct{ size, longer int }

func (e evenly) start(part int) int { return part*e.size + min(part, e.longer) }

type chunking struct {
	evenly
	body func(chunk, lo, hi int)
}

var chunkings = sync.Pool{New: func() any { return new(chunking) }}

func (c *chunking) Run(_, lo, hi int) {
	for ; lo < hi; lo++ {
		c.body(lo, c.start(lo), c.start(lo+1))
	}
}
