package task

import (
	"slices"

	"github.com/spindle/spindle/internal/link"
	"github.com/spindle/spindle/pool"
)

// raise gives t, and all that it waits for, at least that priority.
func (t *Task) raise(priority pool.Priority) {
	for todo := []*Task{t}; len(todo) > 0; {
		t, todo = todo[len(todo)-1], todo[:len(todo)-1]
		var backer link.Backer
		t.mu.Lock()
		raised := t.priority() < priority && !t.ended()
		if raised {
			if t.rank.Store(int32(priority)); t.extra != nil {
				todo, backer = append(todo, t.extra.inputs...), t.extra.backer
			}
		}
		t.mu.Unlock()
		if backer != nil {
			backer.Raise(priority)
		}
		if raised && t.state.Load() == ready { // Whichever of its jobs is taken first runs it.
			t.group.board.post(nil, job{task: t}, priority)
		}
	}
}

// raiseNodes does that for a graph, whose nodes are in an order that respects the edges.
func raiseNodes(sorted []*Task) {
	for _, t := range slices.Backward(sorted) {
		for s := range t.next.all {
			t.rank.Set(max(t.rank.Load(), s.rank.Load()))
		}
	}
}
