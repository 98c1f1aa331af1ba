// Command transformer decodes with a small Llama-style model, serially, on
// goroutines and on Spindle. It checks that the logits are identical, and prints
// tokens/s. Adopting Spindle takes the one line that builds its executor.
package main

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spindle/spindle/examples/internal/demo"
	"github.com/spindle/spindle/examples/transformer/llama"
	"github.com/spindle/spindle/examples/transformer/tensor"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/pool"
)

var (
	prompt    = []int{1, 300, 42, 7}
	executors = []struct {
		name string
		tensor.ForFunc
	}{
		{"serial", func(n int, body func(lo, hi int)) { body(0, n) }},
		{"goroutines", demo.Goroutines},
		{"spindle", func(n int, body func(lo, hi int)) { parallel.For(n, body) }},
	}
)

func main() {
	dim := flag.Int("dim", 128, "the model's dimension, a multiple of 16")
	tokens := flag.Int("tokens", 128, "the tokens to generate")
	timeline := flag.String("timeline", "", "write the last loops to this `file`, for Perfetto")
	demo.Main("transformer", 0, func() error { return run(*dim, *tokens, *timeline) })
}

func run(dim, tokens int, timelinePath string) error {
	if err := cmp.Or(demo.InRange("dim", dim, 16, 4096), demo.InRange("tokens", tokens, 1, llama.Positions-len(prompt)), demo.CheckOutput("", timelinePath)); err != nil {
		return err
	}
	if dim%(2*llama.Heads) != 0 {
		return fmt.Errorf("-dim is %d; it must be a multiple of %d", dim, 2*llama.Heads)
	}
	model := llama.New(dim)
	var want []float32
	best := slices.Repeat([]time.Duration{time.Hour}, len(executors))
	for range 3 {
		for i, e := range executors {
			session, got := model.NewSession(e), make([]float32, 0, tokens*llama.Vocabulary)
			best[i] = min(best[i], demo.Time(func() {
				session.Generate(prompt, tokens, func(logits []float32) { got = append(got, logits...) })
			}))
			if want == nil {
				want = got
			} else if !slices.Equal(got, want) {
				return fmt.Errorf("the logits on %s differ from the serial ones", e.name)
			}
		}
	}
	fmt.Printf("dimension %d, %d layers, %d tokens, identical logits\n", dim, llama.Layers, tokens)
	for i, e := range executors {
		fmt.Printf("%-11s %8.0f tokens/s  %.2f×\n", e.name, float64(tokens)/best[i].Seconds(), best[0].Seconds()/best[i].Seconds())
	}
	fmt.Printf("%+v\n", pool.Default().Stats())
	if timelinePath == "" {
		return nil
	}
	return record(timelinePath, func() { model.NewSession(executors[2]).Generate(prompt, tokens, func([]float32) {}) })
}

func record(path string, work func()) error {
	timeline, err := pool.Default().Record(10_000)
	if err != nil {
		return err
	}
	work()
	timeline.Stop()
	var text bytes.Buffer
	if err := timeline.WriteJSON(&text); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o644)
}
