package stream

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"weak"

	"github.com/spindle/spindle/internal/atomic"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/pool"
)

// streams lets a dropped stream be collected, unless it has an error that nobody has been given.
var streams = struct {
	sync.Mutex
	live    map[weak.Pointer[Stream]]struct{}
	unheard map[*failure]*Stream
	// defaults is by synctest bubble, since work launched inside one must run there.
	// Nothing tells of a bubble's end, so they are weak.
	defaults map[uint64]weak.Pointer[Stream]
}{live: map[weak.Pointer[Stream]]struct{}{}, unheard: map[*failure]*Stream{}, defaults: map[uint64]weak.Pointer[Stream]{}}

func register(s *Stream) {
	key, bubble := weak.Make(s), s.bubble
	runtime.AddCleanup(s, func(key weak.Pointer[Stream]) {
		streams.Lock()
		defer streams.Unlock()
		if delete(streams.live, key); streams.defaults[bubble] == key {
			delete(streams.defaults, bubble)
		}
	}, key)
	streams.Lock()
	defer streams.Unlock()
	streams.live[key] = struct{}{}
}

// retain keeps a stream for the sake of a failure, or stops doing so.
func retain(s *Stream, f *failure, unheard bool) {
	streams.Lock()
	defer streams.Unlock()
	if unheard {
		streams.unheard[f] = s
	} else {
		delete(streams.unheard, f)
	}
}

func liveStreams(bubble uint64) (all []*Stream) {
	streams.Lock()
	defer streams.Unlock()
	for key := range streams.live {
		if s := key.Value(); s != nil && s.bubble == bubble {
			all = append(all, s)
		}
	}
	return all
}

// SynchronizeAll is [Stream.Synchronize] for every stream, with the errors joined. A stream
// that has been dropped counts for as long as it has work, or an error that nobody has
// been given. Each testing/synctest bubble has its own streams.
func SynchronizeAll(ctx context.Context) error {
	var marks []mark
	for _, s := range liveStreams(host.Bubble()) {
		marks = append(marks, s.mark())
	}
	var errs []error
	for _, m := range marks {
		err := m.synchronize(ctx)
		if errs = append(errs, err); err != nil && errors.Is(err, ctx.Err()) {
			break
		}
	}
	return errors.Join(errs...)
}

var defaultStream struct {
	sync.Mutex
	current atomic.Pointer[Stream] // Outside any bubble.
}

// Default returns the stream that belongs to the default pool.
func Default() *Stream {
	p, bubble := pool.Default(), host.Bubble()
	if s := defaultStream.current.Load(); bubble == 0 && s != nil && s.on == p {
		return s
	}
	defaultStream.Lock()
	defer defaultStream.Unlock()
	streams.Lock()
	s := streams.defaults[bubble].Value()
	streams.Unlock()
	if s == nil || s.on != p {
		s = New(On(p))
		streams.Lock()
		streams.defaults[bubble] = weak.Make(s)
		streams.Unlock()
	}
	if bubble == 0 {
		defaultStream.current.Store(s)
	}
	return s
}
