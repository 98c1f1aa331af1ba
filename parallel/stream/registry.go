package stream

import (
	"context"
	"errors"
	"runtime"
	"weak"

	"github.com/puzpuzpuz/xsync/v3"
	"go.uber.org/atomic"

	"github.com/spindle/spindle/internal/clock"
	"github.com/spindle/spindle/pool"
)

// streams has every live stream. The value is nil, which lets a dropped stream be
// collected, unless the stream has an error that nobody has synchronised with.
var streams = xsync.NewMapOf[weak.Pointer[Stream], *Stream]()

func register(s *Stream) {
	retain(s, false)
	runtime.AddCleanup(s, streams.Delete, weak.Make(s))
}

func retain(s *Stream, strongly bool) {
	key := weak.Make(s)
	if !strongly {
		s = nil
	}
	streams.Store(key, s)
}

// SynchronizeAll is [Stream.Synchronize] for every stream, with the errors joined.
func SynchronizeAll(ctx context.Context) error {
	var latest []Handle
	bubbled := clock.InBubble()
	streams.Range(func(key weak.Pointer[Stream], _ *Stream) bool {
		if s := key.Value(); s != nil && s.bubbled == bubbled {
			latest = append(latest, s.latest())
		}
		return true
	})
	var errs []error
	for _, h := range latest {
		err := h.stream.synchronize(ctx, h)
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

// Work launched inside a synctest bubble must run there, so that has a stream apart.
var outsideBubbles, insideBubbles atomic.Pointer[defaultStream]

// Default returns the stream that belongs to the default pool.
func Default() *Stream {
	current, p := &outsideBubbles, pool.Default()
	if _, bubbled := clock.Uptime(); bubbled {
		current = &insideBubbles
	}
	for {
		d := current.Load()
		if d != nil && d.pool == p {
			return d.stream
		}
		current.CompareAndSwap(d, &defaultStream{p, New(On(p))})
	}
}
