// Package stream runs kernels on a pool's workers, asynchronously and in order,
// as a CUDA stream does on a GPU.
//
// [Stream.Launch] queues a kernel and returns at once. The kernel is called for
// each [Block] of its grid, and blocks are balanced like any parallel loop. The
// work on one stream runs in order, each item seeing all the writes of the one
// before. Different streams run side by side, and an [Event] orders them.
//
// When an item fails, the rest of its stream is skipped until
// [Stream.Synchronize] has reported the error. Other streams go on, except where
// they wait for an event that was skipped.
package stream
