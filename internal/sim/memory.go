package sim

import (
	"container/heap"
	"slices"
	"time"
	"unsafe"
)

const (
	lineSize = 64
	// readService is how long a read keeps a line from others. A write keeps it for the whole miss.
	readService = 10 * time.Nanosecond
	// A poll of lines that do not change is skipped, for this long once it has gone on for a while.
	skipTime, skipAfter = 10 * pauseTime, 32
)

// line is the state of a cache line.
type line struct {
	keep     unsafe.Pointer // So that its address is never used again.
	sharers  []int          // The cores that have it. One alone may write.
	freeAt   time.Duration  // Misses queue up.
	fetcher  int            // The last core to miss,
	fetched  time.Duration  // and when the line gets there.
	watchers []watcher
}

// polling is what a thread has read since it last paused.
type polling struct {
	polled []*line
	pauses int // In a row, with no miss or write.
	paused uint64
}

type watcher struct {
	*thread
	pause uint64
}

func (w *world) lineAt(p unsafe.Pointer) *line {
	l := w.lines[uintptr(p)/lineSize]
	if l == nil {
		l = &line{keep: p, sharers: []int{w.running.core}}
		w.lines[uintptr(p)/lineSize] = l
	}
	return l
}

func (w *world) distance(a, b int) time.Duration {
	switch {
	case a == b:
		return 0
	case a/w.Socket != b/w.Socket:
		return w.Remote
	case a/w.Group != b/w.Group:
		return w.Far
	}
	return w.Near
}

// latency is that of the nearest copy for a read and the farthest for a write, or 0 for a hit.
func (w *world) latency(l *line, write bool) (d time.Duration) {
	for i, core := range l.sharers {
		if to := w.distance(w.running.core, core); i == 0 || to > d == write {
			d = to
		}
	}
	return d
}

// reserve queues a miss, and returns when its turn comes.
func (w *world) reserve(l *line, latency time.Duration, write bool) time.Duration {
	turn := max(w.running.now, l.freeAt)
	if l.freeAt = turn + readService; write {
		l.freeAt = turn + latency
	}
	w.transfers++
	return turn
}

// take moves the line to the running thread's core, and rouses those who poll it.
func (w *world) take(l *line, write bool, arrives time.Duration) {
	t := w.running
	if l.fetcher, l.fetched = t.core, arrives; write {
		l.sharers = l.sharers[:0]
		for _, other := range l.watchers {
			if other.pause == other.paused && other.index >= 0 && other.now > t.now+pauseTime/2 {
				other.now = t.now + pauseTime/2
				heap.Fix(&w.ready, other.index)
			}
		}
		l.watchers = l.watchers[:0]
	}
	if !slices.Contains(l.sharers, t.core) {
		l.sharers = append(l.sharers, t.core)
	}
}

func (w *world) access(l *line, write bool) {
	t := w.running
	if w.step(accessTime); w.Schedule != Timed {
		return
	}
	if write {
		t.now += fenceTime
	}
	if write || w.latency(l, write) > 0 {
		t.pauses = 0
		w.sync()
	}
	if latency := w.latency(l, write); latency > 0 || len(l.sharers) == 0 {
		t.now = w.reserve(l, latency, write)
		w.sync()
		w.take(l, write, t.now+latency)
	}
	if l.fetcher == t.core {
		t.now = max(t.now, l.fetched)
	}
	if write { // Its miss has overlapped with those of earlier stores, as measured on Zen 3.
		t.now = max(t.now, t.drained)
	} else if len(t.polled) < cap(t.polled) {
		t.polled = append(t.polled, l)
	}
}

// Access charges for an atomic operation, which the caller then performs. Outside a
// simulation it does nothing.
func Access(p unsafe.Pointer, write bool) {
	if w != nil && w.Schedule != Timed {
		w.step(accessTime)
	} else if w != nil {
		w.access(w.lineAt(p), write)
	}
}

// Prefetch starts a miss that overlaps with whatever follows.
func Prefetch(p unsafe.Pointer, write bool) {
	if w.step(accessTime); w.Schedule != Timed {
		return
	}
	w.sync()
	l := w.lineAt(p)
	if latency := w.latency(l, write); latency > 0 {
		w.take(l, write, w.reserve(l, latency, write)+latency)
	}
}

// Unfenced charges for a plain store, whose miss overlaps with all up to the next atomic write.
func Unfenced(p unsafe.Pointer) {
	if Prefetch(p, true); w.Schedule == Timed {
		w.running.drained = max(w.running.drained, w.lineAt(p).fetched)
	}
}

// Pause delays a spinning loop. So that hundreds can spin, it skips ahead to the next
// write of a line that the thread has just read.
func Pause() {
	t := w.running
	w.step(pauseTime)
	if t.pauses++; t.pauses > skipAfter && !slices.ContainsFunc(t.polled, w.lost) {
		for _, l := range t.polled {
			l.watchers = append(slices.DeleteFunc(l.watchers, func(old watcher) bool { return old.thread == t }), watcher{t, t.paused})
		}
		t.now += skipTime
	}
	w.sync()
	t.paused++
	t.polled = slices.Grow(t.polled[:0], 4)
}

func (w *world) lost(l *line) bool { return !slices.Contains(l.sharers, w.running.core) }
