package task

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spindle/spindle/internal/atomic"

	"github.com/spindle/spindle/pool"
)

// Nodes are allocated in blocks that double from the first size to the second.
const (
	firstBlock = 16
	maxBlock   = 1024
)

// Graph is a set of tasks that is built once, on one goroutine, and run many times.
type Graph struct {
	group   Group
	blocks  [][]Task
	size    int32
	running atomic.Bool
	memory  ledger

	backward      bool    // Some edge leads to an earlier node, so there may be a cycle.
	ranked        bool    // Some node has a priority.
	detailed      bool    // Some node has an option that may declare memory.
	starts        []*Task // All that follow nothing, and until the next plan some that do.
	sinks         int64   // How many nothing follows.
	planned       bool    // The fields below are up to date.
	roots, booked []*Task // The starts without memory to book, and with it.
}

// Node is a task in a [Graph].
type Node Task

func (n *Node) task() *Task { return (*Task)(n) }

// NewGraph returns an empty graph.
func NewGraph(settings ...Setting) *Graph {
	all, g := combine(settings, true), new(Graph)
	g.group.init(&all)
	g.group.graph, g.memory.budget = g, all.budget
	return g
}

// Add adds a task. A graph holds up to 2^31-1 of them.
func (g *Graph) Add(fn func(t *Task) error, opts ...Option) *Node {
	mustHaveFunc(fn != nil)
	g.change()
	if g.size == math.MaxInt32 {
		panic("task: the graph is full")
	}
	last := len(g.blocks) - 1
	if last < 0 || len(g.blocks[last]) == cap(g.blocks[last]) {
		g.blocks = append(g.blocks, make([]Task, 0, min(max(g.size, firstBlock), maxBlock)))
		last++
	}
	block := g.blocks[last][:len(g.blocks[last])+1]
	t := &block[len(block)-1]
	t.id = g.size // First, since a write barrier reads, and a new page that is read first faults twice.
	t.body, t.group = plainBody(fn), &g.group
	// describe may panic, so the node does not count yet, and may have been begun before.
	t.extra, t.regardless = nil, false
	t.rank.Set(int32(pool.Regular))
	namesData := t.describe(opts)
	g.ranked = g.ranked || t.priority() != pool.Regular
	g.detailed = g.detailed || t.extra != nil
	g.blocks[last] = block
	g.size++
	g.starts = append(g.starts, t)
	g.sinks++
	t.link(opts, namesData)
	return (*Node)(t)
}

// Edge makes after wait for before. It is [After] for nodes that both exist.
func (g *Graph) Edge(before, after *Node) {
	if before == nil || after == nil || before.group != &g.group || after.group != &g.group {
		panic("task: a node given to Edge is nil or belongs to another graph")
	}
	g.change()
	g.connect(before.task(), after.task())
}

func (g *Graph) change() {
	if g.running.Load() {
		panic("task: the graph was changed while it ran")
	}
	g.planned = false
}

func (g *Graph) connect(before, after *Task) {
	if before.next.first == nil {
		g.sinks--
	}
	if last := len(g.starts) - 1; last >= 0 && g.starts[last] == after { // Most get their edges at once.
		g.starts = g.starts[:last]
	}
	before.next.add(after)
	after.needs++
	after.pending.Set(after.needs)
	g.backward = g.backward || before.id >= after.id
}

func (g *Graph) nodes(yield func(*Task) bool) {
	for _, block := range g.blocks {
		for i := range block {
			if !yield(&block[i]) {
				return
			}
		}
	}
}

// Run runs every task once, and returns when none is left running. Its error
// holds the first error of any task, or that of ctx, and the panics. It runs
// nothing if the graph has a cycle, cannot meet its [Budget], or is running
// already. Only the first run after a change allocates. The caller runs tasks too, as in [Group.Wait].
func (g *Graph) Run(ctx context.Context) error {
	if ctx == nil {
		panic("task: ctx is nil")
	}
	if g.running.Swap(true) {
		return ErrRunning
	}
	defer g.running.Store(false)
	group := &g.group
	if group.pool.Refuses(group.named) {
		return ErrClosed
	}
	if err := g.plan(); err != nil {
		return err
	}
	group.failures.reset()
	group.setContext(ctx)
	group.epoch.Add(1 << statusBits)
	group.open.Store(g.sinks)
	g.memory.begin()
	g.memory.request(&group.outside, g.booked...)
	for _, root := range g.roots {
		group.outside.enqueue(root)
	}
	defer g.outlast()
	return group.Wait(context.Background())
}

// outlast waits for the tasks that are left when one has ended the caller's goroutine. Under a
// context that can end, no other runs on it.
func (g *Graph) outlast() {
	if g.group.open.Load() > 0 {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		_ = g.group.Wait(ctx)
	}
}

func (g *Graph) plan() error {
	if g.planned {
		return nil
	}
	g.memory.forget()
	if g.backward || g.ranked {
		sorted, err := g.sorted()
		if err != nil {
			return err
		}
		raiseNodes(sorted)
	}
	if err := g.memory.plan(g); err != nil {
		return err
	}
	g.starts = slices.DeleteFunc(g.starts, func(t *Task) bool { return t.needs > 0 })
	g.roots, g.booked = g.roots[:0], g.booked[:0]
	for _, t := range g.starts {
		if t.extra != nil && t.extra.booking > 0 {
			g.booked = append(g.booked, t)
		} else {
			g.roots = append(g.roots, t)
		}
	}
	slices.SortStableFunc(g.roots, byUrgency)
	g.planned = true
	return nil
}

// sorted returns the nodes in an order that respects the edges, or names a cycle.
func (g *Graph) sorted() ([]*Task, error) {
	order := make([]*Task, 0, g.size)
	if !g.backward {
		return slices.AppendSeq(order, g.nodes), nil
	}
	needs := make([]int32, g.size)
	for t := range g.nodes {
		if needs[t.id] = t.needs; t.needs == 0 {
			order = append(order, t)
		}
	}
	for i := 0; i < len(order); i++ {
		for s := range order[i].next.all {
			if needs[s.id]--; needs[s.id] == 0 {
				order = append(order, s)
			}
		}
	}
	if len(order) < int(g.size) {
		return nil, g.cycle(needs)
	}
	return order, nil
}

// maxNamed is how many nodes of a cycle its error names.
const maxNamed = 20

// cycle finds a cycle among the nodes that still have needs. Each of them follows
// another, so walking backwards must come round.
func (g *Graph) cycle(needs []int32) error {
	before, seen := make([]*Task, g.size), make([]bool, g.size)
	var t *Task
	for stuck := range g.nodes {
		if needs[stuck.id] > 0 {
			t = stuck
			for s := range stuck.next.all {
				before[s.id] = stuck
			}
		}
	}
	for ; !seen[t.id]; t = before[t.id] {
		seen[t.id] = true
	}
	names := []string{t.label()}
	for u := before[t.id]; u != t; u = before[u.id] {
		names = append(names, u.label())
	}
	slices.Reverse(names)
	last := names[0]
	if len(names) > maxNamed {
		names = append(names[:maxNamed], fmt.Sprintf("(%d more)", len(names)-maxNamed))
	}
	return fmt.Errorf("task: the graph has a cycle: %s -> %s", strings.Join(names, " -> "), last)
}
