package readme_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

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
