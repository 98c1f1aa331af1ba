package main

import (
	"fmt"
	"runtime"

	"github.com/spindle/spindle/bench/generated"
	"github.com/spindle/spindle/bench/internal/split"
	"github.com/spindle/spindle/parallel"
)

// impl is one way to make a call of one loop.
type impl struct {
	name string
	call func()
}

// implsOf returns the rivals, and then Spindle.
func implsOf(l *generated.Loop) []impl {
	n, body := l.N, l.Body()
	impls := []impl{{"serial", func() { body(0, n) }}}
	for _, form := range split.Forms {
		loop := form.Goroutines(runtime.GOMAXPROCS(0))
		impls = append(impls, impl{form.Name("goroutines"), func() { loop(n, body) }})
	}
	var opts []parallel.Option
	if !l.Wrapped {
		// Code addresses cannot be made at run time. A name keeps the loop's history apart as one would.
		opts = append(opts, parallel.Name(fmt.Sprint("loop ", l.Index)))
	}
	return append(impls, impl{"spindle", func() { parallel.For(n, body, opts...) }})
}
