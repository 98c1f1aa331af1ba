// Package gomlx opens GoMLX's scheduler to the benchmarks. That package is
// internal, so this module's path lies under GoMLX's.
package gomlx

import "github.com/gomlx/compute/internal/gobackend/scheduler"

// Start returns the scheduler's parallel loop, inside an execution so that its workers spin.
func Start() (chunks func(n, minChunk int, body func(lo, hi int)), stop func()) {
	s := scheduler.New().WithSpinPool(true)
	leave := s.EnterExecution()
	return s.ParallelizeChunks, func() {
		leave()
		s.Close()
	}
}
