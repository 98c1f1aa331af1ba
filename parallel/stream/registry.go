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

// streams has every live stream. The value is nil, which lets a dropped stream be
// collected, unless the stream has an error that nobody has synchronised with.
var streams = struct {
	sync.Mutex
	live map[weak.Pointer[Stream]]*Stream
}{live: map[weak.Pointer[Stream]]*Stream{}}

func register(s *Stream) {
	retain(s, false)
	runtime.AddCleanup(s, func(key weak.Pointer[Stream]) {
		streams.Lock()
		defer streams.Unlock()
		delete(streams.live, key)
	}, weak.Make(s))
}

func retain(s *Stream, strongly bool) {
	key := weak.Make(s)
	if !strongly {
		s = nil
	}
	streams.Lock()
	defer streams.Unlock()
	streams.live[key] = s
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

// SynchronizeAll is [Stream.Synchronize] for every stream, with the errors joined.
// Each testing/synctest bubble has its own streams.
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

type defaultStream struct {
	pool   *pool.Pool
	stream *Stream
}

// defaults is by bubble, since work launched inside one must run there.
var defaults = host.NewMap[uint64, atomic.Pointer[defaultStream]]()

// Default returns the stream that belongs to the default pool.
func Default() *Stream {
	current := defaults.Ensure(host.Bubble(), func() *atomic.Pointer[defaultStream] { return new(atomic.Pointer[defaultStream]) })
	for p := pool.Default(); ; {
		d := current.Load()
		if d != nil && d.pool == p {
			return d.stream
		}
		current.CompareAndSwap(d, &defaultStream{p, New(On(p))})
	}
}
