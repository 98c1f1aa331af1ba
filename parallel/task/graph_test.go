package task_test

import (
	"context"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"
	"pgregory.net/rapid"

	"github.com/spindle/spindle/internal/testkit"
	"github.com/spindle/spindle/parallel/task"
	"github.com/spindle/spindle/pool"
)

func somePools(t *testing.T) *rapid.Generator[*pool.Pool] {
	return rapid.SampledFrom([]*pool.Pool{testkit.Pool(t, 1), testkit.Pool(t, 2), testkit.Pool(t, 16)})
}

func TestDataDependenciesMatchSubmissionOrder(t *testing.T) {
	pools := somePools(t)
	rapid.Check(t, func(t *rapid.T) {
		on := task.On(pools.Draw(t, "pool"))
		var want, inGroup, inGraph [6]uint64
		g, graph := task.NewGroup(t.Context(), on), task.NewGraph(on)
		steps := rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(0, 5), 3, 3), 0, 300).Draw(t, "steps")
		for i, s := range steps {
			step := func(cells *[6]uint64) (func(*task.Task) error, []task.Option) {
				return do(func() { cells[s[0]] = 31*cells[s[1]] + 17*cells[s[2]] + uint64(i) }),
					[]task.Option{task.Reads(&cells[s[1]]), task.Writes(&cells[s[0]]), task.Reads(&cells[s[2]]), task.Priority(pool.Priority(i%3 - 1))}
			}
			fn, _ := step(&want)
			require.NoError(t, fn(nil))
			fn, opts := step(&inGroup)
			require.NoError(t, g.Go(fn, opts...))
			fn, opts = step(&inGraph)
			graph.Add(fn, opts...)
		}
		require.NoError(t, g.Wait(t.Context()))
		require.Equal(t, want, inGroup)
		for range 2 {
			clear(inGraph[:])
			require.NoError(t, graph.Run(t.Context()))
			require.Equal(t, want, inGraph)
		}
	})
}

// vertex is a node of a random graph whose edges lead to higher numbers.
type vertex struct {
	inputs          []*vertex
	outputs         int
	working, result int64
	value           uint64
	readers         atomic.Int32
}

// run computes the vertex and accounts for its memory as a real task would use it.
func (v *vertex) run(memory *testkit.Peak) {
	memory.Add(v.working + v.result)
	runtime.Gosched()
	v.value = uint64(v.working)
	v.readers.Store(int32(v.outputs))
	for _, in := range v.inputs {
		if v.value = 31*v.value + in.value; in.readers.Dec() == 0 {
			memory.Add(-in.result)
		}
	}
	if memory.Add(-v.working); v.outputs == 0 {
		memory.Add(-v.result)
	}
}

func (v *vertex) postOrder(visit func(*vertex)) {
	for _, in := range v.inputs {
		in.postOrder(visit)
	}
	visit(v)
}

func TestRandomGraphsKeepTheirBudget(t *testing.T) {
	pools := somePools(t)
	rapid.Check(t, func(t *rapid.T) {
		rng, tree := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), rapid.Bool().Draw(t, "tree")
		vertices := make([]vertex, rapid.IntRange(1, 80).Draw(t, "size"))
		for i := range vertices {
			v, later := &vertices[i], vertices[i+1:]
			v.working, v.result = rng.Int64N(3)*rng.Int64N(50), rng.Int64N(3)*rng.Int64N(50)
			if v.outputs = min(rng.IntN(4), len(later)); tree {
				v.outputs = min(1, len(later))
			}
			for range v.outputs {
				next := &later[rng.IntN(len(later))]
				next.inputs = append(next.inputs, v)
			}
		}
		// The budget is what one serial order needs, and no more.
		var serial, memory testkit.Peak
		order := make([]int, len(vertices))
		if tree {
			vertices[len(vertices)-1].postOrder(func(v *vertex) { v.run(&serial) })
			order = rng.Perm(len(vertices))
		}
		for i := 0; !tree && i < len(vertices); i++ {
			vertices[i].run(&serial)
			order[i] = i
		}
		budget := max(serial.Most, 1)
		g, nodes := task.NewGraph(task.On(pools.Draw(t, "pool")), task.Budget(budget)), map[*vertex]*task.Node{}
		want := make([]uint64, len(vertices))
		for _, i := range order {
			v := &vertices[i]
			want[i], nodes[v] = v.value, g.Add(do(func() { v.run(&memory) }), task.Memory(v.working, v.result))
		}
		for v, node := range nodes {
			for _, in := range v.inputs {
				g.Edge(nodes[in], node)
			}
		}
		for range 2 {
			for i := range vertices {
				vertices[i].value = 0
			}
			require.NoError(t, g.Run(t.Context()))
			for i := range vertices {
				require.Equal(t, want[i], vertices[i].value)
			}
			g.Add(do(func() {}))
		}
		require.LessOrEqual(t, memory.Most, g.Stats().PeakMemory)
		require.LessOrEqual(t, g.Stats().PeakMemory, budget)
	})
}

func TestABudgetThatCannotBeMet(t *testing.T) {
	g := task.NewGraph(task.Budget(100))
	never := do(func() { t.Error("ran") })
	g.Add(never, task.Name("big"), task.Memory(50, 0), task.After(g.Add(never, task.Memory(0, 70))))
	var tooSmall *task.BudgetError
	require.ErrorAs(t, g.Run(t.Context()), &tooSmall)
	assert.Equal(t, "task: the graph needs 120 bytes when big runs, but its budget is 100", tooSmall.Error())
}

func TestEmptyAndCyclicGraphs(t *testing.T) {
	g := task.NewGraph()
	require.NoError(t, g.Run(t.Context()))
	never := do(func() { t.Error("ran") })
	a := g.Add(never, task.Name("a"), task.After(g.Add(never, task.Name("before"))))
	b := g.Add(never, task.Name("b"), task.After(a))
	g.Add(never, task.Name("after"), task.After(b))
	g.Edge(b, a)
	require.EqualError(t, g.Run(t.Context()), "task: the graph has a cycle: a -> b -> a")
}

func TestAGraphRunsAgainAfterFailing(t *testing.T) {
	g := task.NewGraph(task.On(testkit.Pool(t, 2)), task.Budget(10))
	var outcome func() error
	runs := 0
	first := g.Add(func(*task.Task) error { return outcome() }, task.Memory(0, 5))
	g.Add(do(func() { runs++ }), task.After(first), task.Memory(5, 0))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, c := range []struct {
		outcome func() error
		want    error
	}{
		{func() error { return errBoom }, errBoom},
		{func() error { panic(errBoom) }, errBoom},
		{func() error { return g.Run(ctx) }, task.ErrRunning},
		{func() error { return nil }, nil},
		{func() error { cancel(); return nil }, context.Canceled},
	} {
		outcome = c.outcome
		require.ErrorIs(t, g.Run(ctx), c.want)
	}
	assert.Equal(t, 1, runs)
}

func TestAMillionNodesInLittleMemoryAndStack(t *testing.T) {
	const n = 1_000_000
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	g, total := task.NewGraph(task.On(testkit.Pool(t, 4))), 0
	add := do(func() { total++ })
	a := g.Add(add)
	b := g.Add(add, task.After(a))
	for range n - 2 {
		c := g.Add(add)
		g.Edge(a, c)
		g.Edge(b, c)
		a, b = b, c
	}
	require.NoError(t, g.Run(t.Context()))
	runtime.ReadMemStats(&after)
	assert.Equal(t, n, total)
	assert.Less(t, (after.TotalAlloc-before.TotalAlloc)/n, uint64(200))
	assert.Less(t, after.StackInuse, before.StackInuse+1<<22)
}

func TestRerunsDoNotAllocate(t *testing.T) {
	g := task.NewGraph(task.On(testkit.Pool(t, 3)), task.Budget(50))
	var x int
	for i := range 100 {
		g.Add(do(func() {}), task.Memory(10, 1), []func(*int) task.Option{task.Writes[int], task.Reads[int]}[min(i%10, 1)](&x))
	}
	testkit.NoAllocs(t, "Run", func() {
		if g.Run(context.Background()) != nil {
			t.Fail()
		}
	})
}

func TestDOTAndStatsDuringARun(t *testing.T) {
	g := task.NewGraph(task.On(testkit.Pool(t, 1)))
	nothing := do(func() {})
	var dot strings.Builder
	var during task.Stats
	first := g.Add(func(t *task.Task) error { t.AddFlops(42); return nil }, task.Name("a\"]; x [&lt;\\N\n"))
	failed := g.Add(func(*task.Task) error { return errBoom }, task.After(first))
	skipped := g.Add(nothing, task.After(failed))
	watcher := g.Add(func(*task.Task) error {
		time.Sleep(time.Millisecond)
		during = g.Stats()
		dot.Reset()
		return g.WriteDOT(&dot)
	}, task.After(skipped), task.Regardless())
	g.Add(nothing, task.After(first), task.Priority(pool.Low))
	g.Add(nothing, task.After(watcher))
	for range 2 {
		require.ErrorIs(t, g.Run(t.Context()), errBoom)
		for _, line := range []string{
			`n0 [label="a\"]; x [&amp;lt;\\N\n", class=done`, `n1 [label="#1", class=failed`, `"#2", class=skipped`,
			`"#3", class=running`, `"#4", class=ready`, `"#5", class=waiting`, "n3 -> n5;",
		} {
			assert.Contains(t, dot.String(), line)
		}
	}
	assert.Equal(t, []int64{8, 1, 84}, []int64{during.Run, during.Ready, during.Flops})
	assert.Positive(t, g.Stats().Busy)
}

func TestARecordedGroupAsDOT(t *testing.T) {
	var dot strings.Builder
	require.ErrorContains(t, group(t, 1).WriteDOT(&dot), "Recorded")
	g := task.NewGroup(t.Context(), task.Recorded())
	spawn(g, func() {}, task.After(spawn(g, func() {}, task.Name("first"))))
	require.NoError(t, g.Wait(t.Context()))
	require.NoError(t, g.WriteDOT(&dot))
	assert.Contains(t, dot.String(), `n0 [label="first", class=done`)
	assert.Contains(t, dot.String(), "n0 -> n1;")
}
