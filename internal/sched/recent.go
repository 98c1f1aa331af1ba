package sched

import (
	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
)

// Available returns how many awake workers a loop with that quota of a wide pool can count on. Among
// other loops its leaders try their recent helpers, unless it is slow to find out which goroutine is calling.
func (t *Team) Available(quota cost.Quota) (awake int) {
	if awake = t.pool.Awake(); quota == 1 {
		return t.usualAwake(awake)
	}
	if t.contended = host.QuickIDs; callersAreWorkers() {
		return max(quota.Of(awake+1)-1, 0)
	}
	return quota.Of(awake)
}

// callersAreWorkers guesses from the calling goroutine whether Awake counts the callers of the other loops.
func callersAreWorkers() bool { return host.QuickIDs && OnWorker() }

// usualAwake leaves out the workers beyond the first sleeper, if so many sleep among them that
// searching for their stand-ins would cost more than they save.
func (t *Team) usualAwake(awake int) int {
	p := t.pool
	if awake+1 >= p.Cores() || awake-p.idle.spinning.Count(awake+1) <= 1+awake/groupSize {
		return awake
	}
	id := 1
	for id <= awake && p.idle.spinning.Has(p.usualSlot(id, int(t.seat)).index) {
		id++
	}
	return id - 1
}

// recentHelpers are the slots that a goroutine's teams had last time, innermost team last. Under
// contention each leader soon has its own, and then nobody searches.
type recentHelpers struct {
	slots [4 * (cost.Radix - 1)]int16 // 1 more than the index, or 0.
	held  int                         // So many belong to teams that are at work.
}

func (t *Team) recruitRecent(width int) {
	c, p := enter(), t.pool
	r, home := &c.recent, int(t.id)
	if c.worker != nil && c.worker.slot != nil {
		home = c.worker.slot.index
	}
	t.leader, t.heldBefore = c, r.held
	for id := t.stride; id < width; id += t.stride {
		var forgotten int16
		recent := &forgotten
		if r.held < len(r.slots) {
			recent = &r.slots[r.held]
		}
		index := int(*recent) - 1
		if index < 0 || index >= int(t.reach) {
			index = (home + id) % int(t.reach)
		}
		if !t.enlist(p.slots[index]) {
			break
		}
		*recent = int16(t.helpers[t.size-1].index + 1)
		r.held++
	}
	if t.size == 0 {
		t.returnRecent()
	}
}

func (t *Team) returnRecent() {
	t.leader.recent.held = t.heldBefore
	t.leader.leave()
	t.leader = nil
}
