// Package gomlx opens GoMLX's scheduler to the benchmarks. That package is
// internal, so this module's path lies under GoMLX's.
package gomlx

import "github.com/gomlx/compute/internal/gobackend/scheduler"

// Scheduler runs loops with ParallelizeChunks, between EnterExecution and the function that it returns.
type Scheduler = scheduler.Scheduler

// New returns a scheduler whose workers spin during an execution.
func New() *Scheduler { return scheduler.New().WithSpinPool(true) }
