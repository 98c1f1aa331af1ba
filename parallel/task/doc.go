// Package task runs work that is a tree or a graph on a pool's workers.
//
//   - [Recurse] is for divide and conquer. A fork costs a few nanoseconds, so it
//     needs no cut-off.
//   - A [Group] takes tasks as they come, and gives a [Future] for each.
//   - A [Graph] is built once and run many times, within a memory budget if need be.
//
// Tasks are ordered by [After], [Reads] and [Writes]. All that a task did happens
// before its dependents run and before a wait for it returns. If it fails, by an
// error, a panic or cancellation, its dependents do not run, and they and every
// waiter get its error. A panic arrives as a [*pool.Panic].
//
// A task may run parallel loops, which idle workers join. It may wait for other
// tasks, which it then runs itself, and should wrap other long waits in [pool.Block].
package task
