package task

import (
	"time"

	"github.com/spindle/spindle/internal/atomic"

	"github.com/spindle/spindle/internal/host"
)

// Stats is what a group, or a graph over all its runs, has done. The fields are
// read one after another, so they need not agree while tasks run.
type Stats struct {
	Run        int64         // Task bodies started; a respawn counts again.
	Stolen     int64         // Tasks that one worker took from another's queue.
	Ready      int64         // Tasks that now wait only for a worker.
	PeakMemory int64         // The most declared [Memory] in use at once, in bytes.
	Busy       time.Duration // The time spent on the tasks, waits inside them included.
	Flops      int64         // The sum of [Task.AddFlops].
}

// tally is one desk's part of Stats.
type tally struct {
	run, queued, claimed        host.Counter
	stolen, busy, flops, active atomic.Int64
}

type totals struct {
	Stats
	active int64 // Workers that are running the group's tasks.
}

func (g *Group) sum() (all totals) {
	add := func(t *tally) {
		all.Run += t.run.Load()
		all.Ready += t.queued.Load() - t.claimed.Load()
		all.Stolen += t.stolen.Load()
		all.Busy += time.Duration(t.busy.Load())
		all.Flops += t.flops.Load()
		all.active += t.active.Load()
	}
	add(&g.tally)
	for i := range g.board.desks {
		if d := g.board.desks[i].Load(); d != nil {
			add(&d.tally)
		}
	}
	return all
}

// Stats returns the group's counts.
func (g *Group) Stats() Stats {
	s := g.sum().Stats
	s.Ready = max(s.Ready, 0)
	return s
}

// Stats returns the graph's counts.
func (g *Graph) Stats() Stats {
	s := g.group.Stats()
	s.PeakMemory = g.memory.highWater()
	return s
}
