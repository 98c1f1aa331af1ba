package task_test

import (
	"context"
	"fmt"

	"github.com/spindle/spindle/parallel/task"
)

func ExampleRecurse() {
	sum := func(s *task.Stack[[]int, int], v []int) int {
		if len(v) == 1 {
			return v[0]
		}
		s.Fork(v[:len(v)/2])
		s.Fork(v[len(v)/2:])
		return s.Join() + s.Join()
	}
	fmt.Println(task.Recurse(sum, []int{1, 2, 3, 4, 5}))
	// Output: 15
}

func ExampleSpawn() {
	ctx := context.Background()
	g := task.NewGroup(ctx)
	a := task.Spawn(g, func(*task.Task) (int, error) { return 6, nil })
	b := task.Spawn(g, func(*task.Task) (int, error) { return 7, nil })
	product := task.Spawn(g, func(*task.Task) (int, error) { return a.Value() * b.Value(), nil }, task.After(a, b))
	fmt.Println(product.Wait(ctx))
	// Output: 42 <nil>
}

func ExampleTask_Respawn() {
	ctx := context.Background()
	g := task.NewGroup(ctx)
	var child *task.Future[string]
	parent := task.Spawn(g, func(t *task.Task) (string, error) {
		if child == nil {
			child = task.Spawn(g, func(*task.Task) (string, error) { return "child", nil })
			t.Respawn(child)
			return "", nil
		}
		return "parent of " + child.Value(), nil
	})
	fmt.Println(parent.Wait(ctx))
	// Output: parent of child <nil>
}

func ExampleGraph() {
	var x, left, right int
	g := task.NewGraph(task.Budget(1 << 20))
	g.Add(func(*task.Task) error { x++; return nil }, task.Writes(&x))
	// These two may run together, but only one at a time fits the budget.
	g.Add(func(*task.Task) error { left = 2 * x; return nil }, task.Reads(&x), task.Memory(700_000, 0))
	g.Add(func(*task.Task) error { right = 3 * x; return nil }, task.Reads(&x), task.Memory(700_000, 0))
	for range 2 {
		err := g.Run(context.Background())
		fmt.Println(left, right, err)
	}
	fmt.Println(g.Stats().PeakMemory)
	// Output:
	// 2 3 <nil>
	// 4 6 <nil>
	// 700000
}
