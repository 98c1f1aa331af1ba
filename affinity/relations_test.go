package affinity

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

type groupMask struct{ group, mask byte }

// record lays out a SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX. head is all before its GroupCount.
func record(kind uint32, head []byte, count uint16, masks ...groupMask) []byte {
	body := binary.LittleEndian.AppendUint16(head, count)
	for _, m := range masks {
		affinity := make([]byte, maskBytes+8)
		affinity[0], affinity[maskBytes] = m.mask, m.group
		body = append(body, affinity...)
	}
	header := binary.LittleEndian.AppendUint32(nil, kind)
	return append(binary.LittleEndian.AppendUint32(header, uint32(8+len(body))), body...)
}

func coreRecord(class byte, mask groupMask) []byte {
	return record(0, []byte{1: class, 21: 0}, 1, mask)
}

func nodeRecord(number byte, count uint16, masks ...groupMask) []byte {
	return record(1, []byte{0: number, 21: 0}, count, masks...)
}

func cacheRecord(level byte, count uint16, masks ...groupMask) []byte {
	return record(2, []byte{0: level, 29: 0}, count, masks...)
}

func TestWindowsNodeAndCacheSpanGroups(t *testing.T) {
	const relationPackage = 3
	first, second := groupMask{0, 0b11}, groupMask{1, 0b1}
	assert.Equal(t, []CPU{{ID: 0, Node: 1}, {ID: 1, Node: 1}, {ID: 64, Core: 64, Node: 1, Slow: true}}, decodeRelations(slices.Concat(
		record(relationPackage, make([]byte, 22), 2, first, second),
		coreRecord(0, second), cacheRecord(1, 1, second),
		cacheRecord(3, 2, second, first),
		coreRecord(1, first), cacheRecord(2, 1, second),
		nodeRecord(1, 2, first, second),
	)))
}

func TestWindowsBeforeGroupCounts(t *testing.T) {
	assert.Equal(t, []CPU{{ID: 66, Core: 66, Cache: 65, Node: 3}}, decodeRelations(slices.Concat(
		coreRecord(0, groupMask{1, 0b100}), cacheRecord(3, 0, groupMask{1, 0b110}), nodeRecord(3, 0, groupMask{1, 0b111}),
	)))
}
