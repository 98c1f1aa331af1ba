package operator

import "unsafe"

// AddStep is the elements that fill whole vectors of any type. Calls that start at its multiples treat
// each element as one call for them all would, down to which of two NaNs it keeps.
const AddStep = lineBytes

const (
	lineBytes = 64
	// maxAddBytes bounds one call of a kernel, since assembly cannot be preempted.
	maxAddBytes = 64 << 10
)

// AddInto adds each of xs to the element of sums at its index.
func AddInto[T Number](sums, xs []T) {
	sums = sums[:len(xs)]
	size := int(unsafe.Sizeof(xs[0]))
	for HasVectors && len(xs)*size >= lineBytes {
		bytes := min(len(xs)*size&^(lineBytes-1), maxAddBytes)
		addLines(unsafe.Pointer(&sums[0]), unsafe.Pointer(&xs[0]), bytes, size, IsFloat[T]())
		sums, xs = sums[bytes/size:], xs[bytes/size:]
	}
	for ; len(sums) >= 4 && len(xs) >= 4; sums, xs = sums[4:], xs[4:] {
		sums[0], sums[1], sums[2], sums[3] = sums[0]+xs[0], sums[1]+xs[1], sums[2]+xs[2], sums[3]+xs[3]
	}
	for i, x := range xs {
		sums[i] += x
	}
}
