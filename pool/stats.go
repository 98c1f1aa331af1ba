package pool

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spindle/spindle/internal/sched"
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

// Stats returns the pool's counts.
func (p *Pool) Stats() Stats { return Stats(p.engine().Stats()) }

// Timeline is a record of the loops, tasks and launches that ran on a pool.
type Timeline struct{ recording *sched.Recording }

// Record starts a timeline that keeps the latest spans, up to limit for each
// worker and as many for the callers together. A span takes 56 bytes. A pool
// records one timeline at a time.
func (p *Pool) Record(limit int) (*Timeline, error) {
	if limit < 1 {
		return nil, fmt.Errorf("pool: Record's limit is %d; it must be at least 1", limit)
	}
	recording := p.engine().Record(limit)
	if recording == nil {
		return nil, errors.New("pool: a timeline is being recorded already")
	}
	return &Timeline{recording}, nil
}

// Stop ends the recording.
func (t *Timeline) Stop() { t.recording.Stop() }

// WriteJSON writes the spans so far as Chrome trace JSON, which Perfetto opens.
func (t *Timeline) WriteJSON(w io.Writer) error { return t.recording.WriteJSON(w) }
