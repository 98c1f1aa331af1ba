package task

import (
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
	"github.com/spindle/spindle/pool"
)

var lanes = host.Pool{New: func() any { return new(lane) }}

func laneOf(v *sched.Visit) *lane {
	if v == nil {
		return nil
	}
	l, _ := v.State.(*lane)
	return l
}

// enter returns the visit's lane, for tasks of the priorities from lowest to highest.
func (g *Group) enter(v *sched.Visit, lowest, highest pool.Priority) *lane {
	if l := laneOf(v); l != nil {
		return l
	}
	l, d := lanes.Get().(*lane), g.board.deskAt(v.Index())
	l.group, l.desk, l.visit, l.tally, l.shared, l.lowest, l.highest = g, d, v, &d.tally, d.spares, lowest, highest
	if outer := laneOf(v.Outer()); outer != nil && outer.group == g {
		l.outer, l.credit, outer.credit = outer, outer.credit, 0
	}
	if home := l.home(); home != nil {
		l.kit, *home = *home, kit{}
	}
	v.State = l
	return l
}

// home is where the lane's kit is kept between visits, or nil.
func (l *lane) home() *kit {
	switch {
	case l.outer != nil:
		return &l.outer.spare
	case l.shared:
		return nil
	}
	return &l.desk.kit
}

func leave(v *sched.Visit) {
	l := laneOf(v)
	if home := l.home(); home != nil {
		*home = l.kit
	}
	if l.outer != nil {
		l.outer.credit = l.credit
	}
	*l = lane{}
	lanes.Put(l)
}

// guests is a group as its guests see it, each of whom runs tasks of one priority.
type guests Group

func (g *guests) Ready(priority int64) bool { return g.board.has(pool.Priority(priority)) }
func (*guests) Leave(v *sched.Visit)        { leave(v) }

func (g *guests) Serve(v *sched.Visit, priority int64) bool {
	l := (*Group)(g).enter(v, pool.Priority(priority), pool.Priority(priority))
	return l.work(l.first())
}

// whole is a group as a goal: its waiter runs any of its tasks.
type whole Group

func (g *whole) Signal() *sched.Signal { return &g.idle }
func (g *whole) Reached(int64) bool    { return g.open.Load() == 0 }
func (*whole) Leave(v *sched.Visit)    { leave(v) }

func (g *whole) Ready(int64) bool {
	return g.board.has(pool.Regular) || g.board.has(pool.High) || g.board.has(pool.Low)
}

func (g *whole) Serve(v *sched.Visit, _ int64) bool {
	l := (*Group)(g).enter(v, pool.Low, pool.High)
	return l.work(l.first())
}
