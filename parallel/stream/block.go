package stream

import (
	"fmt"
	"math"
	"math/bits"
	"unsafe"

	"github.com/spindle/spindle/internal/host"
)

// Dim is an index or an extent in three dimensions. X varies fastest.
type Dim struct{ X, Y, Z int }

// Size is the extent of a grid or a block. Unlike a Dim, it cannot leave an axis
// at zero by oversight.
type Size struct{ dim Dim }

// Size1 is x × 1 × 1.
func Size1(x int) Size { return Size3(x, 1, 1) }

// Size2 is x × y × 1.
func Size2(x, y int) Size { return Size3(x, y, 1) }

// Size3 is x × y × z.
func Size3(x, y, z int) Size { return Size{Dim{x, y, z}} }

// check calls the size by the given name in its error.
func (s Size) check(name string) error {
	d := s.dim
	switch least := min(d.X, d.Y, d.Z); {
	case least < 0:
		return fmt.Errorf("stream: the %s size %+v is negative", name, d)
	case least == 0:
		return nil
	}
	over, plane := bits.Mul(uint(d.X), uint(d.Y))
	overAgain, cells := bits.Mul(plane, uint(d.Z))
	if over|overAgain != 0 || cells > math.MaxInt {
		return fmt.Errorf("stream: the %s size %+v overflows an int", name, d)
	}
	return nil
}

// Block is what a kernel is told. It is valid only during that call.
type Block struct {
	Index Dim // Of this block, in the grid.
	Size  Dim // Of each block, in threads.
	Grid  Dim // The size of the grid, in blocks.

	buffers []buffer // Those before used are in use by this block.
	used    int
}

// Phase calls fn for each of the block's threads. Its return is the barrier:
// the next phase sees what every thread did in this one.
func (b *Block) Phase(fn func(thread Dim)) {
	size := b.Size
	for z := range size.Z {
		for y := range size.Y {
			for x := range size.X {
				fn(Dim{x, y, z})
			}
		}
	}
}

// buffer is a typedBuffer of some type.
type buffer interface{ isBuffer() }

type typedBuffer[T any] []T

func (*typedBuffer[T]) isBuffer() {}

// Shared returns n zeroed elements of shared memory, which belong to the running
// block until the kernel returns. Each call gives a different array, so call it
// before the phases. The stream reuses the memory, and allocates only to grow it.
func Shared[T any](b *Block, n int) []T {
	if n < 0 {
		panic(fmt.Sprintf("stream: Shared's length is %d", n))
	}
	var found *typedBuffer[T]
	i := b.used
	for ; found == nil; i++ {
		if i == len(b.buffers) {
			b.buffers = append(b.buffers, new(typedBuffer[T]))
		}
		found, _ = b.buffers[i].(*typedBuffer[T])
	}
	if i-1 != b.used {
		b.buffers[b.used], b.buffers[i-1] = b.buffers[i-1], b.buffers[b.used]
	}
	b.used++
	if len(*found) < n {
		// The slack keeps small arrays of different workers off each other's lines.
		*found = make([]T, n+host.LineSize/max(int(unsafe.Sizeof((*found)[0])), 1))
	}
	memory := (*found)[:n:n]
	clear(memory)
	return memory
}
