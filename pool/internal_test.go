package pool

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/spindle/spindle/affinity"
)

func TestEnvironment(t *testing.T) {
	_, cannotPin := affinity.Allowed()
	plain, _ := New()
	for _, c := range []struct {
		workers, pin string
		size         int
		pinned       bool
		complaint    string
	}{
		{" 5 ", "OFF", 5, false, ""},
		{"many", "", plain.Size(), false, `SPINDLE_WORKERS="many"`},
		{"0", "", plain.Size(), false, `SPINDLE_WORKERS="0"`},
		{"3", "tight", 3, false, `SPINDLE_PIN="tight"`},
		{"3", "60000", 3, false, `SPINDLE_PIN="60000"`},
		{"3", "2-1", 3, false, `SPINDLE_PIN="2-1"`},
		{"3", "compact", 3, true, ""},
	} {
		if c.pinned && cannotPin != nil {
			continue
		}
		var reports []string
		p := fromEnvironment(func(name string) string {
			return map[string]string{"SPINDLE_WORKERS": c.workers, "SPINDLE_PIN": c.pin}[name]
		}, func(format string, args ...any) { reports = append(reports, fmt.Sprintf(format, args...)) })
		assert.Equal(t, c.size, p.Size())
		assert.Equal(t, c.pinned, p.engine().Pinned())
		if c.complaint == "" {
			assert.Empty(t, reports)
		} else if assert.Len(t, reports, 1) {
			assert.Contains(t, reports[0], c.complaint)
		}
		p.Close()
	}
}
