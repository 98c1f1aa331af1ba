package callable

import (
	"fmt"
	"iter"
	"math"
)

// Range is the indices Start, Start+Inc, … up to but excluding Stop. A negative
// Inc counts down. An Inc of 0 is misuse.
type Range struct{ Start, Stop, Inc int }

// Len returns the number of indices. It panics if Inc is 0 or the number does
// not fit an int.
func (r Range) Len() int {
	n := r.count()
	if n > math.MaxInt {
		panic(tooLong(r))
	}
	return int(n)
}

// All yields the indices in order. It panics if Inc is 0. A range over it is as fast as a plain
// loop, except inside another range over a function, where Go makes a call for each index.
func (r Range) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		// Comparing with the last index, not with Stop, is right at the ends of int.
		if n := r.count(); n > 0 {
			for i, last := r.Start, r.Start+int(n-1)*r.Inc; yield(i) && i != last; {
				i += r.Inc
			}
		}
	}
}

// Slice returns the range of r's indices from the lo-th up to but excluding the
// hi-th, counting from 0. It requires 0 ≤ lo < hi ≤ r.Len().
func (r Range) Slice(lo, hi int) Range {
	last := r.Start + (hi-1)*r.Inc
	// The step past the last index stays within Stop, and so cannot overflow.
	if left := uint(r.Stop - last); r.Inc > 0 && left > uint(r.Inc) || r.Inc < 0 && -left > uint(-r.Inc) {
		r.Stop = last + r.Inc
	}
	return Range{r.Start + lo*r.Inc, r.Stop, r.Inc}
}

func (r Range) count() uint {
	span, step := uint(r.Stop-r.Start), uint(r.Inc)
	switch {
	case r.Inc == 0:
		panic(zeroInc(r))
	case r.Start == r.Stop || (r.Start < r.Stop) != (r.Inc > 0):
		return 0
	case r.Inc == 1:
		return span
	case r.Inc < 0:
		span, step = -span, -step
	}
	return (span-1)/step + 1
}

// The messages are built on demand, so that the checks inline.
type (
	zeroInc Range
	tooLong Range
)

func (r zeroInc) Error() string {
	return fmt.Sprintf("callable: Inc is 0 in Range%+v", Range(r))
}

func (r tooLong) Error() string {
	return fmt.Sprintf("callable: Range%+v has more indices than an int can count", Range(r))
}
