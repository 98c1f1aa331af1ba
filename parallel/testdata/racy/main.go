// Command racy runs one tiny loop that has a race, after many that have none.
package main

import (
	"os"
	"runtime"

	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/pool"
)

func main() {
	p, _ := pool.New(pool.Workers(2))
	kind, total, v := "none", 0, make([]int, 5)
	body := func(lo, hi int) {
		for i := lo; i < hi; i++ {
			switch kind {
			case "total":
				total++
			case "neighbour":
				v[i+1] = v[i]
			default:
				v[i]++
			}
		}
	}
	for range 1000 {
		parallel.For(4, body, parallel.On(p))
	}
	if kind = os.Args[1]; os.Args[2] == "held" {
		for p.TryAcquire(make([]pool.Slot, 1)) == 0 {
			runtime.Gosched()
		}
	}
	parallel.For(4, body, parallel.On(p))
}
