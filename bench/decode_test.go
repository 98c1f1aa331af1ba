package bench

import (
	"fmt"
	"sync"
	"testing"

	gomlx "github.com/gomlx/compute/spindlebench"

	"github.com/spindle/spindle/examples/transformer/llama"
	"github.com/spindle/spindle/examples/transformer/tensor"
)

const decodedTokens = 32

// BenchmarkDecode times the generation of 32 tokens for each request.
func BenchmarkDecode(b *testing.B) {
	for _, c := range []struct{ dim, requests int }{{128, 1}, {288, 1}, {128, 8}} {
		model, name := llama.New(c.dim), fmt.Sprintf("dim=%d/requests=%d", c.dim, c.requests)
		compare(b, name, mainImpls, func(b *testing.B, loop forFunc) {
			serve(b, c.requests, func() func(int) { return generator(model, tensor.ForFunc(loop)) })
		})
		b.Run(name+"/impl=gomlx-tuned", func(b *testing.B) {
			scheduler := gomlx.New()
			b.Cleanup(scheduler.Close)
			serve(b, c.requests, func() func(int) {
				generate := generator(model, newTunedGoMLX(scheduler, c.dim))
				return func(prompt int) {
					// As GoMLX's Execute does. It divides the cores among the requests.
					defer scheduler.EnterExecution()()
					generate(prompt)
				}
			})
		})
	}
}

func generator(model *llama.Model, e tensor.Executor) func(prompt int) {
	session := model.NewSession(e)
	return func(prompt int) { session.Generate([]int{prompt}, decodedTokens, func([]float32) {}) }
}

// serve times so many requests at once, each with a handler of its own.
func serve(b *testing.B, requests int, newHandler func() func(prompt int)) {
	handlers := make([]func(int), requests)
	for i := range handlers {
		handlers[i] = newHandler()
	}
	for b.Loop() {
		var wg sync.WaitGroup
		for i, handle := range handlers {
			wg.Go(func() { handle(i) })
		}
		wg.Wait()
	}
}
