package sched

import (
	"time"

	"github.com/spindle/spindle/internal/atomic"
	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
)

// demand counts, in one word, the work of each priority that is short of workers.
type demand struct {
	_      host.Align64
	counts atomic.Int64
}

const demandBits = 21

func shiftOf(priority Priority) int { return int(priority-Low) * demandBits }

func (d *demand) add(priority Priority, n int64) { d.counts.Add(n << shiftOf(priority)) }
func (d *demand) above(priority Priority) bool {
	return d.counts.Load()>>(shiftOf(priority)+demandBits) != 0
}
func (d *demand) from(priority Priority) int64 { return d.counts.Load() >> shiftOf(priority) }

func (d *demand) at(priority Priority) int64 { return d.from(priority) % (1 << demandBits) }

// invitations are those that found no free place. Each has been waiting since it was added.
type invitations struct {
	demand
	_ host.Pad
	// lists has a set for each few workers, so that they seldom meet on a lock.
	lists []listSet
}

type listSet struct {
	byPriority [levels]list
	_          host.Pad
}

// list is a queue of invitations.
type list struct {
	mu       host.Mutex
	oldest   *invitation // In a ring.
	occupied atomic.Bool
}

func newInvitations(size int) invitations {
	return invitations{lists: make([]listSet, (size+cost.Radix-1)/cost.Radix)}
}

func (all *invitations) add(i *invitation) {
	l := &all.lists[host.Locality()*host.Golden>>40%uint64(len(all.lists))].byPriority[i.priority-Low]
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.oldest == nil {
		l.oldest, i.before, i.after = i, i, i
		l.occupied.Store(true)
	} else {
		i.before, i.after = l.oldest.before, l.oldest
		i.before.after, i.after.before = i, i
	}
	all.demand.add(i.priority, 1)
	i.list.Store(l)
}

// remove reports false if somebody else has taken the invitation.
func (all *invitations) remove(i *invitation) bool {
	l := i.list.Load()
	if l == nil {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	listed := i.list.Load() == l
	if listed {
		all.unlink(l, i)
	}
	return listed
}

func (all *invitations) unlink(l *list, i *invitation) {
	i.before.after, i.after.before = i.after, i.before
	if i.after == i {
		l.oldest = nil
		l.occupied.Store(false)
	} else if l.oldest == i {
		l.oldest = i.after
	}
	i.before, i.after = nil, nil
	all.demand.add(i.priority, -1)
	i.list.Store(nil)
}

// take removes an invitation of that priority that has waited long, or returns nil.
func (all *invitations) take(priority Priority) (i *invitation) {
	for n, first := 0, host.IntN(len(all.lists)); n < len(all.lists) && i == nil; n++ {
		if l := &all.lists[(first+n)%len(all.lists)].byPriority[priority-Low]; l.occupied.Load() {
			l.mu.Lock()
			if i = l.oldest; i != nil {
				all.unlink(l, i)
			}
			l.mu.Unlock()
		}
	}
	return i
}

// Outranked reports whether work of a higher priority is short of workers.
func (p *Pool) Outranked(priority Priority) bool {
	return (p.invitations.counts.Load()|p.offers.counts.Load())>>(shiftOf(priority+1)&63) != 0
}

// nextInvitation is for somebody with a place. It returns nil if a loop needs that more.
func (p *Pool) nextInvitation() *invitation {
	for priority := High; priority >= Low && !p.offers.above(priority); priority-- {
		if p.invitations.at(priority) == 0 {
			continue
		}
		if i := p.invitations.take(priority); i != nil {
			return i
		}
	}
	return nil
}

// attend is the duty of whoever has freed a place.
func (p *Pool) attend() {
	if p.wanted.Load() {
		p.wanted.Store(false)
		p.dispatch()
	}
}

// hasten is the duty of whoever has taken a slot, and of a worker that has been idle for a
// while. An invitation may have been left for that slot's worker to find.
func (p *Pool) hasten() {
	if p.postponed.Load() != nil {
		if i := p.postponed.Swap(nil); i != nil {
			i.deliver()
		}
	}
}

// hastenIfStale leaves an invitation alone if its issuer has yet to get to its wait.
func (p *Pool) hastenIfStale(now time.Duration) {
	if (now - host.Peek(&p.postponedAt)).Abs() > cost.BriefSpin/2 {
		p.hasten()
	}
}

// lookout returns a slot whose worker is idle, or has only a fill that was taken back, or else
// nil. Once awake, that worker will call hasten before it sleeps.
func (p *Pool) lookout() *slot {
	s := p.slots[0]
	if p.Width() > 1 {
		s = p.usualSlot(1, p.seat(nil))
	}
	if hold := s.hold.Load(); hold&1 != 0 && s.claim.Load() != hold<<1|1 || !p.Lends() {
		return nil
	}
	return s
}

// dispatch gives the free places to the invitations and offers, by priority. Afterwards
// either none is left, or wanted is set.
func (p *Pool) dispatch() { p.dispatchTo(p.takePlace) }

func (p *Pool) dispatchTo(takePlace func() (place, bool)) {
	for priority := High; priority >= Low; priority-- {
		for p.invitations.at(priority) != 0 {
			pl, ok := p.orWant(takePlace)
			if !ok {
				return
			}
			if i := p.invitations.take(priority); i != nil {
				i.sendTo(pl, 1)
				p.hasten()
			} else {
				pl.vacate()
			}
		}
		p.sendGuests(priority)
	}
}

// orWant is a search for work that must not be forgotten: if it fails, whoever next
// frees a place looks at that work again.
func (p *Pool) orWant[T lease | place](search func() (T, bool)) (T, bool) {
	if found, ok := search(); ok {
		return found, true
	}
	// Either that one sees the flag, or the second search sees the place.
	if !p.wanted.Load() {
		p.wanted.Store(true)
	}
	return search()
}
