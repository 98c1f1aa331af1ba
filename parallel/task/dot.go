package task

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// record is the tasks and edges of a Recorded group.
type record struct {
	mu    sync.Mutex
	tasks []*Task
	edges [][2]*Task
}

func (r *record) addTask(t *Task) {
	r.mu.Lock()
	defer r.mu.Unlock()
	t.id = int32(len(r.tasks))
	r.tasks = append(r.tasks, t)
}

func (r *record) addEdge(before, after *Task) {
	if before.group != after.group {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.edges = append(r.edges, [2]*Task{before, after})
}

// WriteDOT writes the tasks of a [Recorded] group as [Graph.WriteDOT] would.
func (g *Group) WriteDOT(w io.Writer) error {
	if g.record == nil {
		return errors.New("task: WriteDOT needs a group that was made with Recorded")
	}
	g.record.mu.Lock()
	tasks, edges := g.record.tasks, g.record.edges
	g.record.mu.Unlock()
	return writeDOT(w, slices.Values(tasks), slices.Values(edges))
}

// WriteDOT writes the graph for Graphviz, at any moment of a run. Waiting tasks
// are white, ready ones yellow, running ones blue, those done green, those that
// failed red, and those skipped grey.
func (g *Graph) WriteDOT(w io.Writer) error {
	return writeDOT(w, g.nodes, func(yield func([2]*Task) bool) {
		for t := range g.nodes {
			for s := range t.next.all {
				if !yield([2]*Task{t, s}) {
					return
				}
			}
		}
	})
}

var looks = [...]struct{ status, colour string }{
	waiting: {"waiting", "white"},
	ready:   {"ready", "gold"},
	running: {"running", "skyblue"},
	done:    {"done", "palegreen"},
	failed:  {"failed", "tomato"},
	skipped: {"skipped", "lightgrey"},
}

func writeDOT(w io.Writer, tasks iter.Seq[*Task], edges iter.Seq[[2]*Task]) error {
	out := bufio.NewWriter(w) // It keeps the first error for Flush.
	_, _ = out.WriteString("digraph tasks {\n\tnode [shape=box, style=filled];\n")
	for t := range tasks {
		look := looks[t.status()]
		_, _ = fmt.Fprintf(out, "\tn%d [label=\"%s\", class=%s, fillcolor=%s];\n", t.id, escape(t.label()), look.status, look.colour)
	}
	for e := range edges {
		_, _ = fmt.Fprintf(out, "\tn%d -> n%d;\n", e[0].id, e[1].id)
	}
	_, _ = out.WriteString("}\n")
	return out.Flush()
}

func (t *Task) label() string { return cmp.Or(t.name(), fmt.Sprint("#", t.id)) }

// Graphviz gives a meaning to backslashes and to HTML entities, even in quotes.
var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", `\n`)

func escape(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, escaper.Replace(text))
}
