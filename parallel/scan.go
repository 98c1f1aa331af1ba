package parallel

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/operator"
	"github.com/spindle/spindle/internal/sched"
	"github.com/spindle/spindle/reduce"
)

// scanGrain is the default block of a scan. Under scanBlocks of them take one
// pass, which beats two shared ones when the operator is as cheap as addition.
const (
	scanGrain  = 1024
	scanBlocks = 8
)

// Scan sets dst[i] to the combination of src[0] through src[i]. dst may be src,
// but must not overlap it otherwise. As with [Reduce], the bits do not depend on
// the workers. A running sum of values that are not negative never falls, and a 0
// leaves it as it is.
//
// From 8,192 elements a scan is shared. It then combines each element twice, within its
// block and with what comes before the block. To share a shorter slice, ask for
// smaller blocks with [Grain].
func Scan[T any](dst, src []T, op reduce.Op[T], opts ...Option) { scan(dst, src, op, true, opts) }

// ScanExclusive is [Scan] without src[i] itself: dst[0] is the identity.
func ScanExclusive[T any](dst, src []T, op reduce.Op[T], opts ...Option) {
	scan(dst, src, op, false, opts)
}

func scan[T any](dst, src []T, op reduce.Op[T], inclusive bool, opts []Option) {
	mustHave(op != nil, "op")
	mustSuitScan(dst, src)
	var s settings
	s.apply(opts, 0)
	sched.Guard(func() { s.runScan(dst, src, op, inclusive) })
}

func (s *settings) runScan[T any](dst, src []T, op reduce.Op[T], inclusive bool) {
	n := len(src)
	if s.grain == 0 && n < scanBlocks*scanGrain || n/2 < s.grain {
		reduce.Scan(dst, src, op, op.Identity(), inclusive)
		return
	}
	k, home := host.Borrow[scanKernel[T]]()
	k.dst, k.src, k.op, k.inclusive, k.carrying = dst, src, op, inclusive, false
	k.axis = cutAtLeast(n, reduce.BlockSize(n, cmp.Or(s.grain, scanGrain)), s.align)
	k.carries = slices.Grow(k.carries[:0], k.count+1)[:k.count+1]
	k.carries[0] = op.Identity()
	s.Kind, k.copies = cost.Blocks, operator.Refers(reflect.TypeFor[T]())
	code, again := host.TypeCode(reflect.TypeOf(op)), *s
	s.run(k, code, k.count, n)
	// One by one, so that each carry is the last result of the block before, to the bit.
	for i := 2; i < k.count; i++ {
		k.carries[i] = k.combine(k.carries[i-1], k.carries[i])
	}
	k.carrying = true
	again.run(k, code+1, k.count, n)
	k.dst, k.src, k.op = nil, nil, nil
	clear(k.carries)
	home.Put(k)
}

func mustSuitScan[T any](dst, src []T) {
	if len(dst) != len(src) {
		panic(fmt.Sprintf("parallel: len(dst) is %d but len(src) is %d", len(dst), len(src)))
	}
	if a, b := address(dst), address(src); a != b && overlap(dst, src) {
		panic(fmt.Sprintf("parallel: dst overlaps src, %d elements apart", (max(a, b)-min(a, b))/unsafe.Sizeof(src[0])))
	}
}

// totaller is a built-in operator that can total a block as its scan would.
type totaller[T any] interface {
	ScanTotal(src []T) T
}

// scanKernel sets each result to what comes before its block, combined with its prefix
// within the block. With a totaller, finding the prefixes twice is quicker than storing them.
type scanKernel[T any] struct {
	dst, src []T
	op       reduce.Op[T]
	axis
	carries             []T // The total of the block before each, and then of all before it.
	inclusive, carrying bool
	copies              bool // Combine may change what its first argument refers to.
}

func (k *scanKernel[T]) Run(_, lo, hi int) {
	op, totals := k.op.(totaller[T])
	for i := lo; i < hi; i++ {
		dst, src := k.dst[k.start(i):k.start(i+1)], k.src[k.start(i):k.start(i+1)]
		switch {
		case totals && !k.carrying:
			k.carries[i+1] = op.ScanTotal(src)
		case totals:
			reduce.Scan(dst, src, k.op, k.carries[i], k.inclusive)
		case !k.carrying:
			k.carries[i+1] = reduce.Scan(dst, src, k.op, k.op.Identity(), k.inclusive)
		case i > 0:
			for j, prefix := range dst {
				dst[j] = k.combine(k.carries[i], prefix)
			}
		}
	}
}

// combine leaves the carry as it is.
func (k *scanKernel[T]) combine(carry, x T) T {
	if k.copies {
		carry = operator.Copy(k.op, carry)
	}
	return k.op.Combine(carry, x)
}
