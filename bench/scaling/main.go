//go:build !sim

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/spindle/spindle/affinity"
	"github.com/spindle/spindle/bench/internal/work"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/pool"
)

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal("scaling: ", err)
	}
}

func run() error {
	cores := runtime.GOMAXPROCS(0)
	predicted, err := predict(cores)
	if err != nil {
		return err
	}
	fmt.Println("| Workers | Serial time | Speed-up | Pinned | Simulated |\n|--:|--:|--:|--:|--:|")
	for _, width := range widths(cores) {
		for _, size := range sizes {
			fmt.Printf("| %d | %v | %s | %s | %.2f× |\n", width, size,
				speedUp(size, pool.Workers(width)), speedUp(size, pool.Workers(width), pool.Pinned(affinity.Compact)),
				float64(size)/float64(predicted[0]))
			predicted = predicted[1:]
		}
	}
	return nil
}

// predict runs this command again under the simulator, with this machine's caches and nodes.
func predict(cores int) (times []time.Duration, err error) {
	args := []string{"run", "-tags=sim", "github.com/spindle/spindle/bench/scaling", fmt.Sprint("-cores=", cores)}
	if cpus, err := affinity.Allowed(); err == nil { // Otherwise it assumes a typical server.
		caches, nodes := map[int]int{}, map[int]int{}
		for _, cpu := range cpus {
			caches[cpu.Cache]++
			nodes[cpu.Node]++
		}
		args = append(args, fmt.Sprint("-group=", caches[cpus[0].Cache]), fmt.Sprint("-socket=", nodes[cpus[0].Node]))
	}
	log.Print("simulating ", args[3:])
	cmd := exec.CommandContext(context.Background(), "go", args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(out, &times)
	return times, err
}

// speedUp compares mean times, over rounds that take turns with the serial loop.
func speedUp(size time.Duration, opts ...pool.Option) string {
	const rounds, warmUp, timed = 4, 15 * time.Millisecond, 40 * time.Millisecond
	p, err := pool.New(opts...)
	if err != nil {
		return "cannot pin"
	}
	defer p.Close()
	v := make([]uint64, work.Elements(size))
	body := func(lo, hi int) { work.MixAll(v[lo:hi]) }
	shared := func() { parallel.For(len(v), body, parallel.On(p)) }
	var serial, ours float64
	for range rounds {
		serial += meanOver(timed/4, func() { body(0, len(v)) })
		meanOver(warmUp, shared)
		ours += meanOver(timed, shared)
	}
	return fmt.Sprintf("%.2f×", serial/ours)
}

func meanOver(period time.Duration, fn func()) float64 {
	const batch = 8
	began, calls := time.Now(), 0
	for ; time.Since(began) < period; calls += batch {
		for range batch {
			fn()
		}
	}
	return float64(time.Since(began)) / float64(calls)
}
