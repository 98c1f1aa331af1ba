//go:build sim

package sim_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestPlantedFaultsAreFound runs TestSchedules on copies of the engine with one line changed.
func TestPlantedFaultsAreFound(t *testing.T) {
	for _, fault := range []struct{ file, good, bad, report string }{
		{"sched/park.go", "	if w.hasFill() {\n		s.nudge()", "	if false {\n		s.nudge()", "sim: hang"},
		{"split/share.go", "l.shares[victim].rest.CompareAndSwap(word, l.pack(lo, mid))", "l.shares[victim].rest.Swap(l.pack(lo, mid)) != word-1", "a double run"},
	} {
		original, err := filepath.Abs(filepath.Join("..", fault.file))
		require.NoError(t, err)
		source, err := os.ReadFile(original)
		require.NoError(t, err)
		require.Contains(t, string(source), fault.good)

		changed, overlay := filepath.Join(t.TempDir(), "changed.go"), filepath.Join(t.TempDir(), "overlay.json")
		replace, err := json.Marshal(map[string]map[string]string{"Replace": {original: changed}})
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(overlay, replace, 0o600))
		require.NoError(t, os.WriteFile(changed, bytes.Replace(source, []byte(fault.good), []byte(fault.bad), 1), 0o600))

		out, err := exec.CommandContext(t.Context(), "go", "test", "-tags=sim", "-overlay="+overlay, "-run=TestSchedules", ".").CombinedOutput()
		require.Error(t, err, fault.file)
		assert.Contains(t, string(out), fault.report)
	}
}
