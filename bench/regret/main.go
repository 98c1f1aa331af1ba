// Command regret looks for loops on which Spindle is slower than the code it replaces.
//
//	go -C bench run ./regret [-seed N] [-loops 200] [-only INDEX] [-pin] [-v]
//
// It times generated loops serially, on goroutines in both forms, and with
// parallel.For, and compares the means from the fourth call on. A loop over the
// bound is measured again for longer, to tell noise from a miss.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"runtime"

	"github.com/spindle/spindle/affinity"
	"github.com/spindle/spindle/bench/generated"
	"github.com/spindle/spindle/pool"
)

var (
	seed    = flag.Uint64("seed", 1, "draw the loops from this seed")
	loops   = flag.Int("loops", 200, "how many loops to draw")
	only    = flag.Int("only", -1, "run only the loop of this `index`; a wrapped one then inherits no history")
	pin     = flag.Bool("pin", false, "pin Spindle's workers")
	verbose = flag.Bool("v", false, "print every loop, not only those over the bound")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal("regret: ", err)
	}
}

func run() error {
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; -h lists the flags", flag.Arg(0))
	}
	if *loops < 1 {
		return errors.New("-loops must be at least 1")
	}
	var opts []pool.Option
	if *pin {
		opts = append(opts, pool.Pinned(affinity.Spread))
	}
	p, err := pool.New(opts...)
	if err != nil {
		return err
	}
	defer p.Close()
	pool.SetDefault(p)

	from, to := 0, *loops
	if *only >= 0 {
		from, to, *verbose = *only, *only+1, true
	}
	fmt.Printf("seed %d, %d cores; times are mean/p99 in µs\n", *seed, runtime.GOMAXPROCS(0))
	var all summary
	for index := from; index < to; index++ {
		judge(generated.Draw(*seed, index), &all)
	}
	all.print()
	return nil
}

func judge(l *generated.Loop, all *summary) {
	first := measure(l, rounds)
	all.first = append(all.first, first)
	if *verbose || first.overBound() {
		fmt.Println(l)
		first.print("first")
	}
	if first.overBound() {
		longer := measure(l, longerBy*rounds)
		all.longer = append(all.longer, longer)
		longer.print("longer")
	}
}
