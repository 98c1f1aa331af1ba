package parallel

import (
	"cmp"
	"fmt"
	"reflect"
	"unsafe"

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
// the workers. From 8,192 elements it is shared, and then combines each twice,
// once for its block's total. To share a shorter slice, ask for smaller blocks with [Grain].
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
	n := len(src)
	if s.grain == 0 && n < scanBlocks*scanGrain || n/2 < s.grain {
		reduce.Scan(dst, src, op, op.Identity(), inclusive)
		return
	}
	k, home := borrow[scanKernel[T]]()
	k.dst, k.src, k.op, k.inclusive, k.carrying = dst, src, op, inclusive, false
	s.grain = cmp.Or(s.grain, scanGrain)
	code, again := typeCode(reflect.TypeOf(op)), s
	totals := k.compute(&s, k, code, s.blocksOf(n))
	reduce.Scan(totals, totals, op, op.Identity(), false)
	k.carrying = true
	k.compute(&again, k, code+1, k.axis)
	k.dst, k.src, k.op = nil, nil, nil
	clear(k.parts)
	home.Put(k)
}

func mustSuitScan[T any](dst, src []T) {
	if len(dst) != len(src) {
		panic(fmt.Sprintf("parallel: len(dst) is %d but len(src) is %d", len(dst), len(src)))
	}
	a, b := uintptr(unsafe.Pointer(unsafe.SliceData(dst))), uintptr(unsafe.Pointer(unsafe.SliceData(src)))
	if gap, size := max(a, b)-min(a, b), unsafe.Sizeof(src[0]); gap > 0 && gap < size*uintptr(len(src)) {
		panic(fmt.Sprintf("parallel: dst overlaps src, %d elements apart", gap/size))
	}
}

type scanKernel[T any] struct {
	dst, src            []T
	op                  reduce.Op[T]
	blocks[T]           // Each block's total, then what comes before the block.
	inclusive, carrying bool
}

func (k *scanKernel[T]) Run(_, lo, hi int) {
	for i := lo; i < hi; i++ {
		if from, to := k.start(i), k.start(i+1); k.carrying {
			reduce.Scan(k.dst[from:to], k.src[from:to], k.op, k.parts[i], k.inclusive)
		} else {
			k.parts[i] = reduce.Fold(k.op, k.src[from:to])
		}
	}
}
