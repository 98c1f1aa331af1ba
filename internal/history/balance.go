package history

import (
	"time"

	"go.uber.org/atomic"
)

const (
	// firstLead suits cores that share a cache, where a line crosses in 50 ns.
	// Between chiplets the lead settles at 3 or 4 times this.
	firstLead = 200 * time.Nanosecond
	// leadSteps is how many steps make up a participant's time.
	leadSteps = 64
	// maxStrikes is the losses, net of wins, after which a site stops sharing.
	maxStrikes = 4
)

// balance is what a site has learnt about sharing loops too brief to steal from.
type balance struct {
	lead    atomic.Int32
	strikes atomic.Int32
	alone   atomic.Int32 // Nanoseconds of the last call that ran without help.
}

func (b *balance) restart() {
	b.strikes.Store(0)
	b.lead.Store(int32(firstLead))
}

// Lead is how much more work a recruiter should keep than it gives to a helper,
// so that they end together. It covers the hand-off, and any lasting unevenness.
func (b *balance) Lead() time.Duration { return time.Duration(b.lead.Load()) }

// Alone is how long the loop last took without help, or 0.
func (b *balance) Alone() time.Duration { return time.Duration(b.alone.Load()) }

// RanAlone notes that time.
func (b *balance) RanAlone(took time.Duration) {
	if old := b.Alone(); took < old-old/8 || took > old+old/4 {
		b.alone.Store(int32(min(took, time.Second)))
	}
}

// Review notes one shared call: how long the caller's own part took, how long it
// then had to wait, and whether the whole was slower than running alone. It
// reports false once that has become the rule.
func (b *balance) Review(own, waited time.Duration, lost bool) (worthSharing bool) {
	// Waiting costs a second cache miss, so it is better to be late than early.
	step := -own / leadSteps
	if waited > 0 {
		step = max(-2*step, min(waited/8, own/4))
	}
	b.lead.Store(int32(min(max(b.Lead()+step, -2*own), 2*own)))

	switch strikes := b.strikes.Load(); {
	case lost && strikes >= maxStrikes:
		b.restart() // What led to these losses would spoil the next trial.
		return false
	case lost:
		b.strikes.Store(strikes + 1)
	case strikes > 0:
		b.strikes.Store(strikes - 1)
	}
	return true
}
