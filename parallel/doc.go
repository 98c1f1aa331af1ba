// Package parallel runs loops, reductions, scans and sorts on a pool's workers.
//
// There is no threshold to tune: a loop too small to share runs on its caller,
// for some tens of nanoseconds more than a plain one. Every loop keeps
// these promises:
//
//   - A body gets non-empty pieces that keep the range's stride. Together they
//     cover each index exactly once. Their number and bounds vary between calls.
//   - Within one call, no two running bodies share a worker id, and every id is
//     below the pool's Size.
//   - Everything before the call happens before each body, and each body happens
//     before the return, even on a panic.
//   - Any goroutine may call at any time, from inside a body too. The caller
//     works, and never waits for a worker that has not started. It blocks, after
//     a short spin, for one that has.
//   - A panic in a body stops new pieces, and reaches the caller as a
//     [*pool.Panic]. runtime.Goexit in a body ends the caller's goroutine.
//   - Misuse panics before any work starts.
//
// Except for sorts and [Invoke], the library allocates nothing in steady state.
// A body escapes, so a closure
// made anew for each call costs one allocation; reuse it, or use [Run], to avoid that.
package parallel
