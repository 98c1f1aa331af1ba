package bench

import (
	"reflect"
	"runtime"
	"strings"

	gomlx "github.com/gomlx/compute/spindlebench"

	"github.com/spindle/spindle/examples/transformer/llama"
)

// gomlxChunkWork is the least work in a chunk, in multiply-adds or elements. GoMLX
// gives this to its matrix products and simple activations that use no SIMD.
const gomlxChunkWork = 8 << 10

// tunedGoMLX runs one request's kernels as GoMLX runs its own: each with the
// minimum chunk that suits the work of its items.
type tunedGoMLX struct {
	scheduler *gomlx.Scheduler
	dim       int
	minChunks map[uintptr]int // By the body's code address, since the kernels pass no costs.
}

func newTunedGoMLX(s *gomlx.Scheduler, dim int) *tunedGoMLX {
	return &tunedGoMLX{s, dim, map[uintptr]int{}}
}

func (g *tunedGoMLX) For(n int, body func(lo, hi int)) {
	code := reflect.ValueOf(body).Pointer()
	minChunk, known := g.minChunks[code]
	if !known {
		minChunk = max(gomlxChunkWork/g.itemWork(runtime.FuncForPC(code).Name()), 1)
		g.minChunks[code] = minChunk
	}
	g.scheduler.ParallelizeChunks(n, minChunk, body)
}

func (g *tunedGoMLX) itemWork(bodyName string) int {
	switch {
	case strings.Contains(bodyName, ".Add."):
		return 1
	case strings.Contains(bodyName, ".SwiGLU."):
		return 2 * g.dim
	case strings.Contains(bodyName, ".Attend."):
		return decodedTokens * g.dim / llama.Heads // Keys and values, of half the positions on average.
	default:
		return g.dim
	}
}
