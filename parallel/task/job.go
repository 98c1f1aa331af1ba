package task

import "github.com/spindle/spindle/internal/sched"

// job is a Task as the pool sees it.
type job Task

// Run starts a stint.
func (j *job) Run(w *sched.Worker) sched.Job { return j.group.stint(w, j) }

// errand is a task with no options and no future, at a seventh of the size. It
// becomes a Task only to run.
type errand struct {
	group *Group
	fn    plainBody
}

// Run starts a stint.
func (e *errand) Run(w *sched.Worker) sched.Job { return e.group.stint(w, e) }

// groupOf returns the group that a job belongs to, if any.
func groupOf(queued sched.Job) *Group {
	switch j := queued.(type) {
	case *job:
		return j.group
	case *errand:
		return j.group
	}
	return nil
}

// take returns the task to run for one of the group's jobs, or nil if a waiter has run it.
func (l *lane) take(queued sched.Job) *Task {
	if e, ok := queued.(*errand); ok {
		if l.vessel == nil {
			l.vessel = &Task{group: l.group}
		}
		l.tally.claimed.Bump(l.shared)
		l.vessel.body = e.fn
		return l.vessel
	}
	if t := (*Task)(queued.(*job)); l.claim(t) {
		return t
	}
	return nil
}

// spent reports whether a queued job is a task that a waiter has already run.
func spent(queued sched.Job) bool {
	j, ok := queued.(*job)
	return ok && j.visible && (*Task)(j).ended()
}
