package readme_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/spindle/spindle/parallel"
)

// This package does not import callable, which would hide the fault.
func TestARangeIsInlinedForThoseWhoImportOnlyParallel(t *testing.T) {
	if testing.CoverMode() != "" {
		t.Skip("counters keep functions from being inlined")
	}
	x, total := parallel.N(10), 0
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		sum := 0
		for i := range x.Slice(1, x.Len()).All() {
			sum += i
		}
		total = sum
	}))
	assert.Equal(t, 45, total)
}

// Each Go sample is a program whose output is the comment on its Println.
func TestSamplesRun(t *testing.T) {
	if testing.Short() {
		t.Skip("builds and runs a program")
	}
	readme, err := os.ReadFile("../../README.md")
	require.NoError(t, err)
	samples := regexp.MustCompile("(?s)```go\r?\n(.*?Println[^\n]*// ([^\r\n]*).*?)```").FindAllSubmatch(readme, -1)
	require.NotEmpty(t, samples)
	require.Len(t, samples, len(regexp.MustCompile("```go").FindAll(readme, -1)))
	for _, sample := range samples {
		path := filepath.Join(t.TempDir(), "main.go")
		require.NoError(t, os.WriteFile(path, sample[1], 0o600))
		out, err := exec.CommandContext(t.Context(), "go", "run", path).CombinedOutput()
		require.NoError(t, err, string(out))
		assert.Equal(t, string(sample[2])+"\n", string(out))
	}
}
