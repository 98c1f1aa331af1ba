// Package cpulist reads Linux's notation for a set of CPUs, such as "0-3,8".
package cpulist

import (
	"fmt"
	"strconv"
	"strings"
)

// Limit is one more than the highest CPU number. Linux stops at 8,192.
const Limit = 1 << 16

// Parse returns the numbers in the order written.
func Parse(text string) ([]int, error) {
	var ids []int
	for item := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(strings.TrimSpace(item), "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.Atoi(from)
		last, errLast := strconv.Atoi(to)
		if errFirst != nil || errLast != nil || first > last || last >= Limit || len(ids) >= Limit {
			return nil, fmt.Errorf("%q is not a CPU or a range of CPUs", item)
		}
		for id := first; id <= last; id++ {
			ids = append(ids, id)
		}
	}
	return ids, nil
}
