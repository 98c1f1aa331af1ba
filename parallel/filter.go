package parallel

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"reflect"
	"slices"
	"unsafe"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
)

// Filter appends to dst the elements of src for which keep reports true, in order, and returns
// the result. It calls keep once for each element, from several goroutines at once. dst may be
// src[:0], to filter in place. It takes one byte of memory for each element.
func Filter[E any](dst, src []E, keep func(E) bool, opts ...Option) []E {
	mustHave(keep != nil, "keep")
	var s settings
	s.apply(opts, 0)
	n := len(src)
	if n == 0 {
		return dst
	}
	f, home := host.BorrowFor[filtering[E]](n)
	f.src, f.keep, f.kept = src, keep, slices.Grow(f.kept[:0], n+maskSize)[:n+maskSize]
	clear(f.kept[n:])
	moving := s
	s.runLine(nil, (*judging[E])(f), cost.Code(keep), n)

	blocks := ceilDiv(n, filterBlock)
	f.starts = slices.Grow(f.starts[:0], blocks+1)[:blocks+1]
	f.each(moving, (*counting[E])(f), blocks)
	f.starts[0] = 0
	for i := range blocks {
		f.starts[i+1] += f.starts[i]
	}
	end := len(dst) + f.starts[blocks]
	dst = slices.Grow(dst, f.starts[blocks])[:end]
	if f.out = dst[end-f.starts[blocks]:]; overlap(f.out, src) {
		if moving.Width = 1; address(f.out) > address(src) {
			f.src = slices.Clone(src)
		}
	}
	f.each(moving, f, blocks)
	f.src, f.out, f.keep = nil, nil, nil
	home.Put(f)
	return dst
}

const (
	filterBlock = 4096
	maskSize    = 64
)

type filtering[E any] struct {
	src, out []E
	keep     func(E) bool
	kept     []byte // 1 or 0 for each element, and a mask's worth of zeros.
	starts   []int  // In out, for each block.
}

func (f *filtering[E]) each(s settings, work runner, blocks int) {
	if blocks == 1 {
		work.Run(0, 0, 1)
		return
	}
	s.Kind = cost.Blocks
	s.run(work, host.TypeCode(reflect.TypeOf(work)), blocks, len(f.src))
}

type judging[E any] filtering[E]

func (f *judging[E]) Run(_, lo, hi int) {
	src, keep := f.src[lo:hi], f.keep
	kept := unsafe.Slice((*bool)(unsafe.Pointer(&f.kept[lo])), len(src))
	for i := range src {
		kept[i] = keep(src[i])
	}
}

type counting[E any] filtering[E]

func (f *counting[E]) Run(_, lo, hi int) {
	for ; lo < hi; lo++ {
		f.starts[lo+1] = bytes.Count(f.kept[lo*filterBlock:min((lo+1)*filterBlock, len(f.src))], []byte{1})
	}
}

// Run moves the kept elements of some blocks. Going by the bits of a mask leaves few branches to guess.
func (f *filtering[E]) Run(_, lo, hi int) {
	out, k := f.out[f.starts[lo]:f.starts[hi]], 0
	for i := lo * filterBlock; k < len(out); i += maskSize {
		var mask uint64
		for j, kept := 0, (*[maskSize]byte)(f.kept[i:]); j < maskSize; j += 8 {
			mask |= binary.LittleEndian.Uint64(kept[j:]) * 0x0102040810204080 >> 56 << j // It gathers 8 low bits.
		}
		if mask == math.MaxUint64 {
			k += copy(out[k:], f.src[i:i+maskSize])
			continue
		}
		for src := f.src[i:]; mask != 0; mask &= mask - 1 {
			out[k] = src[bits.TrailingZeros64(mask)]
			k++
		}
	}
}

func address[E any](s []E) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s))) }

func overlap[E any](a, b []E) bool {
	size := unsafe.Sizeof(a[0])
	return address(a) < address(b)+size*uintptr(len(b)) && address(b) < address(a)+size*uintptr(len(a))
}
