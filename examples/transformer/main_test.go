package main

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle/spindle/examples/transformer/llama"
)

func TestExecutorsAgree(t *testing.T) {
	require.NoError(t, run(48, 5, filepath.Join(t.TempDir(), "timeline.json")))
	require.ErrorContains(t, run(50, 5, ""), "multiple of 16")
}

func TestTheCacheMakesStepsEqualOneBatch(t *testing.T) {
	model := llama.New(32)
	batch := model.NewSession(executors[0]).Forward(prompt, 0)
	session := model.NewSession(executors[2])
	var stepped []float32
	for pos := range prompt {
		stepped = session.Forward(prompt[pos:pos+1], pos)
	}
	assert.Equal(t, batch, stepped)

	reordered := slices.Clone(prompt)
	reordered[0], reordered[1] = reordered[1], reordered[0]
	assert.NotEqual(t, batch, session.Forward(reordered, 0))
}
