package sched

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"runtime/trace"
	"slices"
	"sync"
	"time"

	"github.com/spindle/spindle/internal/host"
)

// Recording keeps the latest spans of each worker, and of the callers together.
type Recording struct {
	start  time.Duration
	limit  int
	tracks []track
	pool   *Pool
}

type track struct {
	mu      sync.Mutex
	entries []entry
	added   int
	_       host.Pad
}

type entry struct {
	kind, name string
	start, end time.Duration
	goroutine  host.GoroutineID
}

// Record starts to keep up to limit spans on each track. It returns nil if that is being done already.
func (p *Pool) Record(limit int) *Recording {
	r := &Recording{start: host.Now(), limit: limit, tracks: make([]track, p.Size()+1), pool: p}
	if !p.recording.CompareAndSwap(nil, r) {
		return nil
	}
	return r
}

// Stop ends the recording.
func (r *Recording) Stop() { r.pool.recording.CompareAndSwap(r, nil) }

// Watching reports whether work of this name should be put in a Span.
func (p *Pool) Watching(name string) bool {
	return p.root().recording.Load() != nil || name != "" && trace.IsEnabled()
}

// Span is a stretch of work on one goroutine.
type Span struct {
	kind, name string
	start      time.Duration
	recording  *Recording
	region     *trace.Region
}

// Begin opens a span, which the same goroutine must end. The kind is loop, task or launch.
func (p *Pool) Begin(kind, name string) Span {
	s := Span{kind: kind, name: name, recording: p.root().recording.Load()}
	if name != "" {
		s.region = trace.StartRegion(context.Background(), name)
	}
	s.start = host.Now()
	return s
}

// End closes the span.
func (s Span) End() {
	if s.recording != nil {
		s.recording.add(entry{s.kind, s.name, s.start, host.Now(), host.Goroutine()})
	}
	if s.region != nil {
		s.region.End()
	}
}

func (r *Recording) add(e entry) {
	t := &r.tracks[len(r.tracks)-1]
	if c := current(); c != nil && c.worker != nil && c.worker.pool.root() == r.pool {
		t = &r.tracks[c.places[0].index()]
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.entries) < r.limit {
		t.entries = append(t.entries, e)
	} else {
		t.entries[t.added] = e
	}
	t.added = (t.added + 1) % r.limit
}

// event is one record of the Chrome trace format, with times in microseconds.
type event struct {
	Name     string            `json:"name"`
	Category string            `json:"cat,omitempty"`
	Phase    string            `json:"ph"`
	Start    float64           `json:"ts"`
	Duration float64           `json:"dur"`
	Process  int               `json:"pid"`
	Thread   int               `json:"tid"`
	Args     map[string]string `json:"args,omitempty"`
}

// WriteJSON writes the spans in the Chrome trace format.
func (r *Recording) WriteJSON(w io.Writer) error {
	micros := func(d time.Duration) float64 { return float64(max(d, 0)) / float64(time.Microsecond) }
	events := []event{}
	threads, callers := map[string]int{}, map[host.GoroutineID]int{}
	for i := range r.tracks {
		t := &r.tracks[i]
		t.mu.Lock()
		entries := slices.Clone(t.entries)
		t.mu.Unlock()
		slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.start, b.start) })
		for _, e := range entries {
			row := fmt.Sprint("worker ", i)
			if i == len(r.tracks)-1 {
				callers[e.goroutine] = cmp.Or(callers[e.goroutine], len(callers)+1)
				row = fmt.Sprint("caller ", callers[e.goroutine])
			}
			if threads[row] == 0 {
				threads[row] = len(threads) + 1
				events = append(events, event{Name: "thread_name", Phase: "M", Process: 1, Thread: threads[row], Args: map[string]string{"name": row}})
			}
			events = append(events, event{
				Name: cmp.Or(e.name, e.kind), Category: e.kind, Phase: "X",
				Start: micros(e.start - r.start), Duration: micros(e.end - e.start), Process: 1, Thread: threads[row],
			})
		}
	}
	return json.NewEncoder(w).Encode(map[string][]event{"traceEvents": events})
}
