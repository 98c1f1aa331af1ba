package bench

import (
	"fmt"
	"sync"
	"testing"

	"github.com/spindle/spindle/examples/transformer/llama"
	"github.com/spindle/spindle/examples/transformer/tensor"
)

// BenchmarkDecode times the generation of 32 tokens for each request.
func BenchmarkDecode(b *testing.B) {
	for _, c := range []struct{ dim, requests int }{{128, 1}, {288, 1}, {128, 8}} {
		model := llama.New(c.dim)
		compare(b, fmt.Sprintf("dim=%d/requests=%d", c.dim, c.requests), mainImpls, func(b *testing.B, loop forFunc) {
			sessions := make([]*llama.Session, c.requests)
			for i := range sessions {
				sessions[i] = model.NewSession(tensor.ForFunc(loop))
			}
			for b.Loop() {
				var wg sync.WaitGroup
				for i, s := range sessions {
					wg.Go(func() { s.Generate([]int{i}, 32, func([]float32) {}) })
				}
				wg.Wait()
			}
		})
	}
}
