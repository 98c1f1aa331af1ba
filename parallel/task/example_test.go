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

func ExampleReads() {
	g := task.NewGroup(context.Background())
	var x, double, square int
	_ = g.Go(func(*task.Task) error { x = 5; return nil }, task.Writes(&x))
	// These two wait for the writer, and may run together.
	_ = g.Go(func(*task.Task) error { double = 2 * x; return nil }, task.Reads(&x))
	_ = g.Go(func(*task.Task) error { square = x * x; return nil }, task.Reads(&x))
	err := g.Wait(context.Background())
	fmt.Println(double, square, err)
	// Output: 10 25 <nil>
}

func ExampleWrites() {
	g := task.NewGroup(context.Background())
	var text string
	for _, word := range []string{"in ", "this ", "order"} {
		_ = g.Go(func(*task.Task) error { text += word; return nil }, task.Writes(&text))
	}
	err := g.Wait(context.Background())
	fmt.Println(text, err)
	// Output: in this order <nil>
}

func ExampleNewPromise() {
	g := task.NewGroup(context.Background())
	input, resolve := task.NewPromise[string](g)
	length := task.Spawn(g, func(*task.Task) (int, error) { return len(input.Value()), nil }, task.After(input))
	go resolve("from elsewhere", nil)
	fmt.Println(length.Wait(context.Background()))
	// Output: 14 <nil>
}
