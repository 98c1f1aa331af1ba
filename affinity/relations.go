package affinity

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// This file decodes Windows's topology. It builds everywhere, so that its tests run everywhere.

const (
	groupSize = 64 // CPUs in a processor group.

	relationCore  = 0
	relationNode  = 1
	relationCache = 2

	maskBytes = bits.UintSize / 8
)

// masksAt is where each kind of SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX has its GroupMasks.
var masksAt = map[uint32]int{relationCore: 32, relationNode: 32, relationCache: 40}

// decodeRelations returns the CPUs that a series of such records describes, by rising ID.
func decodeRelations(records []byte) []CPU {
	var cpus []CPU
	nodeOf, cacheOf, levelOf, classOf := map[int]int{}, map[int]int{}, map[int]byte{}, map[int]byte{}
	var fastest byte
	for ; len(records) > 0; records = records[binary.LittleEndian.Uint32(records[4:]):] {
		kind, body := binary.LittleEndian.Uint32(records), records[8:]
		at, wanted := masksAt[kind]
		if !wanted {
			continue
		}
		ids := decodeMasks(records[at-2:])
		for _, id := range ids {
			switch {
			case kind == relationCore:
				cpus = append(cpus, CPU{ID: id, Core: ids[0]})
				classOf[id], fastest = body[1], max(fastest, body[1])
			case kind == relationNode:
				nodeOf[id] = int(binary.LittleEndian.Uint32(body))
			case body[0] > levelOf[id]:
				cacheOf[id], levelOf[id] = ids[0], body[0]
			}
		}
	}
	for i := range cpus {
		c := &cpus[i]
		c.Cache, c.Node, c.Slow = cacheOf[c.ID], nodeOf[c.ID], classOf[c.ID] < fastest
	}
	slices.SortFunc(cpus, func(a, b CPU) int { return a.ID - b.ID })
	return cpus
}

// decodeMasks returns, by rising ID, the CPUs in a GroupCount and the GROUP_AFFINITY
// values after it. On older systems a node or a cache has one, and a count of 0.
func decodeMasks(data []byte) (ids []int) {
	for i := range max(int(binary.LittleEndian.Uint16(data)), 1) {
		mask := data[2+i*(maskBytes+8):]
		group := int(binary.LittleEndian.Uint16(mask[maskBytes:]))
		for bit := range bits.UintSize {
			if mask[bit/8]>>(bit%8)&1 != 0 {
				ids = append(ids, group*groupSize+bit)
			}
		}
	}
	slices.Sort(ids)
	return ids
}
