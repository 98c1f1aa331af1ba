package parallel

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// Sort sorts s into the order of [slices.Sort], in which NaNs come first. The result is the
// same for any number of workers. No input takes more than O(n log n) time, and the extra
// memory is as much again as s.
func Sort[S ~[]E, E cmp.Ordered](s S, opts ...Option) {
	if len(s) <= shortSort {
		slices.Sort(s)
		return
	}
	if slices.IsSorted(s) {
		return
	}
	if isReversed(s) {
		slices.Reverse(s)
		return
	}
	switch kind := reflect.TypeFor[E]().Kind(); {
	case kind == reflect.String:
		SortFunc(recast[string](s), strings.Compare, opts...)
	case unsafe.Sizeof(s[0]) == 1:
		sortNumbers(recast[uint8](s), kind, opts)
	case unsafe.Sizeof(s[0]) == 2:
		sortNumbers(recast[uint16](s), kind, opts)
	case unsafe.Sizeof(s[0]) == 4:
		sortNumbers(recast[uint32](s), kind, opts)
	default:
		sortNumbers(recast[uint64](s), kind, opts)
	}
}

// shortSort is the most elements that slices.Sort is as quick for.
const shortSort = 256

func isReversed[S ~[]E, E cmp.Ordered](s S) bool {
	for i := 1; i < len(s); i++ {
		if cmp.Less(s[i-1], s[i]) {
			return false
		}
	}
	return true
}

// recast views s as a slice of another type of the same size.
func recast[To any, S ~[]E, E any](s S) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), len(s))
}
