package sched

import (
	"github.com/spindle/spindle/callable"
	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
)

// Hold is a user's hold on one worker. The zero value holds nothing.
type Hold struct {
	lease  lease
	id     int
	filled bool
}

// Acquire takes a free worker, if there is one, whose callables will get the given id.
func (h *Hold) Acquire(p *Pool, id int) bool {
	want := search{reach: int16(p.Width()), seat: int16(p.seat(Inside())), wake: true}
	if id >= int(want.reach) || !p.Lends() {
		return false
	}
	l, ok := p.slots[id].acquireOrAnother(want)
	if p.hasten(); ok {
		*h = Hold{lease: l, id: id}
		l.work = nil // The worker cannot clear a brief loop's closure while the slot is held.
	}
	return ok
}

// Held reports whether there is a worker.
func (h *Hold) Held() bool { return h.lease.slot != nil }

// Filled reports whether there is a fill that has not been waited for or taken back.
func (h *Hold) Filled() bool { return h.filled }

// Done reports whether there is no unfinished work.
func (h *Hold) Done() bool { return !h.filled || h.lease.finished() }

// Fill hands c to the worker, under a new ticket.
func (h *Hold) Fill(c callable.Callable) {
	l := &h.lease
	l.ticket = l.hold.Add(2)
	l.callable, l.id, h.filled = c, int16(h.id), true
	if l.fill(forUser) {
		host.Expose()
	}
	l.pool.hasten()
}

// callInside runs a user's callable. Whoever does so, the work that it starts stays on the pool.
func (p *Pool) callInside(c callable.Callable, id int) {
	_, confinement := p.Confine()
	defer confinement.End()
	c.Call(id)
}

// TakeBack returns the callable if the worker has not started it, and now never will.
func (h *Hold) TakeBack() (c callable.Callable) {
	if h.filled && h.lease.takeBack() {
		c, h.lease.callable, h.filled = h.lease.callable, nil, false
	}
	return c
}

// Wait sees that the callable has run, here or on the worker, and returns its panic.
func (h *Hold) Wait() (failure *Panic) {
	if c := h.TakeBack(); c != nil {
		Catch(func() { h.lease.pool.callInside(c, h.id) }, &failure)
	} else if h.filled {
		h.filled = false
		failure = h.lease.join(cost.SpinTime)
	}
	return failure
}

// Release gives the worker back, once any callable is taken back or has ended.
func (h *Hold) Release() {
	if h.Held() {
		h.TakeBack()
		h.Wait().Heard()
		h.lease.release()
		h.lease.slot = nil
	}
}
