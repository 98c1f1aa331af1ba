package meter

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/spindle/spindle/internal/clock"
	"github.com/spindle/spindle/internal/cpu"
	"github.com/spindle/spindle/internal/goid"
)

// Recording keeps the latest spans of each worker, and of the callers together.
type Recording struct {
	start  time.Duration
	limit  int
	tracks []track
	whoAmI func() int
}

type track struct {
	mu      sync.Mutex
	entries []entry
	added   int
	_       cpu.Pad
}

type entry struct {
	kind       Kind
	name       string
	start, end time.Duration
	goroutine  goid.ID
}

// NewRecording keeps up to limit spans on each of workers+1 tracks. whoAmI
// returns the calling worker's index, or workers for any other goroutine.
func NewRecording(workers, limit int, whoAmI func() int) *Recording {
	return &Recording{start: clock.Now(), limit: limit, tracks: make([]track, workers+1), whoAmI: whoAmI}
}

func (r *Recording) add(s Span, end time.Duration) {
	e := entry{s.kind, s.name, s.start, end, goid.Current()}
	t := &r.tracks[r.whoAmI()]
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
	Category Kind              `json:"cat,omitempty"`
	Phase    string            `json:"ph"`
	Start    float64           `json:"ts"`
	Duration float64           `json:"dur"`
	Process  int               `json:"pid"`
	Thread   int               `json:"tid"`
	Args     map[string]string `json:"args,omitempty"`
}

// WriteJSON writes the spans in the Chrome trace format.
func (r *Recording) WriteJSON(w io.Writer) error {
	exact := clock.Calibrate().Exact
	micros := func(d time.Duration) float64 { return float64(exact(d)) / float64(time.Microsecond) }
	events := []event{}
	threads, callers := map[string]int{}, map[goid.ID]int{}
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
				Name: cmp.Or(e.name, string(e.kind)), Category: e.kind, Phase: "X",
				Start: micros(e.start - r.start), Duration: micros(e.end - e.start), Process: 1, Thread: threads[row],
			})
		}
	}
	return json.NewEncoder(w).Encode(map[string][]event{"traceEvents": events})
}
