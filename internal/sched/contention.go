package sched

import (
	"unsafe"

	"github.com/spindle/spindle/internal/atomic"
	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
)

// contention has a count for each few workers. Writes to one line take turns, which would start the
// last of 64 nested loops 8 µs late, whereas reads overlap.
type contention []struct {
	atomic.Int32
	_ [host.LineSize - 4]byte
}

func newContention(size int) contention { return make(contention, min((size+3)/4, 2*cost.Radix)) }

// Divisible reports whether two loops could each have help at once.
func (p *Pool) Divisible() bool { return p.Cores() >= 4 }

// Contention is the participants wanted by the loops under way, if the pool is Divisible.
func (p *Pool) Contention() (wanted int) {
	for i := range p.contention {
		host.PrepareRead(unsafe.Pointer(&p.contention[i]))
	}
	for i := range p.contention {
		wanted += int(p.contention[i].Load())
	}
	return wanted
}

// claim is one loop's part of the Contention.
type claim struct {
	stake
	net    int32   // What it has added to its count.
	outer  stake   // That of the loop around it.
	caller *caller // nil if it is slow to find out which goroutine is calling.
}

// stake is an amount in one count.
type stake struct {
	count  *atomic.Int32
	amount int32
}

// Contend adds what a loop wants to the Contention, until Withdraw. If the goroutine is inside a loop that it
// has called itself, that one's claim is set aside, since its participants are probably all about to make their own.
func (t *Team) Contend(wanted int) (nested bool) {
	p, k := t.pool, &t.claim
	stripe := host.Locality() * host.Golden >> 32 * uint64(len(p.contention)) >> 32
	k.stake, k.net = stake{&p.contention[stripe].Int32, int32(wanted)}, int32(wanted)
	if host.QuickIDs {
		k.caller = enter()
		k.outer, k.caller.claim = k.caller.claim, k.stake
	}
	if nested = k.outer.count == k.count; nested {
		k.net -= k.outer.amount
	}
	k.count.Add(k.net)
	return nested
}

// Withdraw ends the claim.
func (t *Team) Withdraw() {
	k := &t.claim
	k.count.Sub(k.net)
	if k.caller != nil {
		k.caller.claim = k.outer
		k.caller.leave()
	}
}
