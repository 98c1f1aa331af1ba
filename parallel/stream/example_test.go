package stream_test

import (
	"context"
	"fmt"
	"log"

	"github.com/spindle/spindle/parallel/stream"
)

func ExampleEvent() {
	producer, consumer := stream.New(), stream.New()
	v := make([]int, 4)
	_, _ = producer.Launch(stream.Config{Grid: stream.Size1(len(v))}, func(b *stream.Block) { v[b.Index.X] = b.Index.X })
	_ = consumer.WaitFor(producer.Record()) // Later work on consumer sees what producer wrote.
	_, _ = consumer.Host(func() error { fmt.Println(v); return nil })
	fmt.Println(consumer.Synchronize(context.Background()))
	// Output:
	// [0 1 2 3]
	// <nil>
}

func ExampleStream_Launch() {
	v := []int{0, 1, 2, 3, 4, 5}
	s := stream.New()
	_, err := s.Launch(stream.Config{Grid: stream.Size1(2), Block: stream.Size1(3)}, func(b *stream.Block) {
		mine, staged := v[b.Index.X*b.Size.X:], stream.Shared[int](b, b.Size.X)
		b.Phase(func(t stream.Dim) { staged[t.X] = mine[t.X] })
		b.Phase(func(t stream.Dim) { mine[t.X] = staged[b.Size.X-1-t.X] })
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(s.Synchronize(context.Background()), v)
	// Output: <nil> [2 1 0 5 4 3]
}
