package pool

import (
	"errors"
	"fmt"
	"io"
	"time"

	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/clock"
	"github.com/spindle/spindle/internal/cpu"
	"github.com/spindle/spindle/internal/meter"
)

// Stats is what a pool has done since it was made. The fields are read one
// after another, so they need not agree while work is under way.
type Stats struct {
	Inline    int64 // Loops that the caller ran alone.
	Shared    int64 // Loops that were offered to a worker.
	Steals    int64 // Times a participant took work from another.
	TakeBacks int64 // Fills revoked because the worker had not started.
	Parks     int64 // Times a worker went to sleep.
	Wakes     int64 // Times one was woken or started.

	Busy     time.Duration // Workers' time on work that has ended, callers' not included.
	Spinning time.Duration // Workers' time awake between pieces of work.
}

// timesheet is written by the slot's worker alone.
type timesheet struct {
	_              cpu.Align64
	busy, spinning atomic.Int64
}

func (t *timesheet) add(busy, spinning time.Duration) {
	t.busy.Add(int64(max(busy, 0)))
	t.spinning.Add(int64(max(spinning, 0)))
}

// Stats returns the pool's counts.
func (p *Pool) Stats() Stats {
	var busy, spinning int64
	for _, s := range p.slots {
		busy += s.busy.Load()
		spinning += s.spinning.Load()
	}
	m, exact := p.meter, clock.Calibrate().Exact
	inline, shared := m.Loops()
	return Stats{
		Inline: inline, Shared: shared, Steals: m.Steals.Value(),
		TakeBacks: m.TakeBacks.Value(), Parks: m.Parks.Value(), Wakes: m.Wakes.Value(),
		Busy: exact(time.Duration(busy)), Spinning: exact(time.Duration(spinning)),
	}
}

// Meter is where Spindle's own front ends report. Its type is internal.
func (p *Pool) Meter() *meter.Meter { return p.meter }

// Timeline is a record of the loops, tasks and launches that ran on a pool.
type Timeline struct {
	meter     *meter.Meter
	recording *meter.Recording
}

// Record starts a timeline that keeps the latest spans, up to limit for each
// worker and as many for the callers together. A span takes 56 bytes. A pool
// records one timeline at a time.
func (p *Pool) Record(limit int) (*Timeline, error) {
	if limit < 1 {
		return nil, fmt.Errorf("pool: Record's limit is %d; it must be at least 1", limit)
	}
	recording := meter.NewRecording(p.Size(), limit, func() int {
		if w := Current(); w != nil && w.pool == p {
			return w.Index()
		}
		return p.Size()
	})
	if !p.meter.Recording.CompareAndSwap(nil, recording) {
		return nil, errors.New("pool: a timeline is being recorded already")
	}
	return &Timeline{p.meter, recording}, nil
}

// Stop ends the recording.
func (t *Timeline) Stop() { t.meter.Recording.CompareAndSwap(t.recording, nil) }

// WriteJSON writes the spans so far as Chrome trace JSON, which Perfetto opens.
func (t *Timeline) WriteJSON(w io.Writer) error { return t.recording.WriteJSON(w) }
