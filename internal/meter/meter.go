// Package meter counts and records what happens on one pool.
package meter

import (
	"context"
	"runtime/trace"
	"time"

	"github.com/puzpuzpuz/xsync/v3"
	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/clock"
	"github.com/spindle/spindle/internal/cpu"
)

// Meter is where front ends report to.
type Meter struct {
	Steals, TakeBacks, Parks, Wakes *xsync.Counter

	// Recording is nil unless a timeline is being taken.
	Recording atomic.Pointer[Recording]

	_     cpu.Pad
	loops tallies
}

// New returns a meter with all counts at zero.
func New() *Meter {
	m := new(Meter)
	for _, c := range []**xsync.Counter{&m.Steals, &m.TakeBacks, &m.Parks, &m.Wakes} {
		*c = xsync.NewCounter()
	}
	return m
}

// Kind is a sort of work, as the timeline names it.
type Kind string

// The kinds of work.
const (
	Loop   Kind = "loop"
	Task   Kind = "task"
	Launch Kind = "launch"
)

// Span is a stretch of work on one goroutine.
type Span struct {
	kind      Kind
	name      string
	start     time.Duration
	recording *Recording
	region    *trace.Region
}

// Watching reports whether work of this name should be put in a Span.
func (m *Meter) Watching(name string) bool {
	return m.Recording.Load() != nil || name != "" && trace.IsEnabled()
}

// Begin opens a span, which the same goroutine must end.
func (m *Meter) Begin(kind Kind, name string) Span {
	s := Span{kind: kind, name: name, recording: m.Recording.Load()}
	if name != "" {
		s.region = trace.StartRegion(context.Background(), name)
	}
	s.start = clock.Now()
	return s
}

// End closes the span.
func (s Span) End() {
	if s.recording != nil {
		s.recording.add(s, clock.Now())
	}
	if s.region != nil {
		s.region.End()
	}
}
