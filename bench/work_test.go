package bench

import (
	"strings"
	"time"

	"github.com/spindle/spindle/bench/internal/work"
)

// mixLoop returns a loop that takes d serially.
func mixLoop(d time.Duration) (n int, body func(lo, hi int)) {
	v := make([]uint64, work.Elements(d))
	work.MixAll(v)
	return len(v), func(lo, hi int) { work.MixAll(v[lo:hi]) }
}

const (
	ns = time.Nanosecond
	us = time.Microsecond
	ms = time.Millisecond
)

func size(d time.Duration) string { return "size=" + strings.Replace(d.String(), "µ", "u", 1) }
