// Package pool owns the workers on which loops, tasks and streams run.
//
// Most programs never import it: the front ends use [Default]. Make a pool with
// [New] to choose its width or to pin its workers, and look into one with
// [Pool.Stats] and [Pool.Record].
//
// # Writing a front end
//
// Each worker owns a [Slot]. [Pool.TryAcquire] takes some, [Slot.Fill] hands one
// a callable, [Slot.Wait] joins it and [Slot.Release] gives it back. Handing
// over is lock-free. Joining spins for a bounded time and then blocks, as does
// an idle worker.
package pool
