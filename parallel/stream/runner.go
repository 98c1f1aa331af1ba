package stream

import (
	"runtime"
	"time"

	"github.com/spindle/spindle/internal/cost"
	"github.com/spindle/spindle/internal/host"
	"github.com/spindle/spindle/internal/sched"
	"github.com/spindle/spindle/parallel"
	"github.com/spindle/spindle/pool"
)

// turn is how long a stream runs before it goes to the back of the backlog, which
// costs about 150 ns. That is what makes streams fair, and priorities count.
const turn = 20 * time.Microsecond

// runner is the job that works through a stream. At most one worker has it.
type runner struct {
	blocks      *parallel.Lease[Block]
	runBlocks   func(worker int, x parallel.Range)
	_           host.Pad
	kernel      func(*Block)
	grid, block Dim
	_           host.Pad // The helpers of a launch read only what is above.

	stream   *Stream
	batch    []item  // Taken from the inbox.
	next     int     // In batch.
	woke     bool    // A goroutine was woken, and is queued behind this one.
	code     uintptr // Of the last unnamed kernel.
	codeName string
}

func (r *runner) init(s *Stream) {
	r.stream, r.blocks, r.runBlocks = s, new(parallel.Scratch[Block]).Lease(), r.callKernel
}

// Run takes the stream's turn.
func (r *runner) Run(w *sched.Worker) (next sched.Job) {
	var panicked *pool.Panic
	defer func() {
		if panicked != nil {
			r.end(panicked)
		}
		woke := r.woke
		r.woke = false
		more, wokeProducer := r.handOn()
		switch {
		case more && panicked != nil: // The worker may be exiting.
			r.stream.schedule()
		case more:
			next = w.Yield(r, r.stream.priority)
		}
		if woke || wokeProducer {
			host.Yield()
		}
	}()
	sched.Catch(r.runItems, &panicked)
	return nil
}

// runItems runs items until the turn is over, the batch is used up, or a gate is shut.
func (r *runner) runItems() {
	if r.next == len(r.batch) {
		r.refill()
	}
	for began := host.Now(); r.next < len(r.batch) && !r.woke; {
		it := &r.batch[r.next]
		if g, ok := it.action.(*gate); ok && !g.isOpen() {
			return
		}
		r.stream.progress.started.Bump(false)
		r.end(r.perform(it))
		if host.Due(began, turn, host.Now()) {
			return
		}
	}
}

func (r *runner) refill() {
	s := r.stream
	if cap(r.batch) > 2*sched.ValveLimit {
		r.batch = nil
	}
	s.mu.Lock()
	r.batch, s.inbox, r.next = s.inbox, r.batch[:0], 0
	s.mu.Unlock()
}

// handOn reports whether the stream needs another turn. If not, it is now idle or
// left to a gate, and the runner is somebody else's.
func (r *runner) handOn() (more, wokeProducer bool) {
	s, left := r.stream, len(r.batch)-r.next
	var ahead *gate
	if left > 0 {
		ahead, _ = r.batch[r.next].action.(*gate)
	}
	s.mu.Lock()
	left += len(s.inbox)
	s.active = left > 0
	s.mu.Unlock()
	return left > 0 && (ahead == nil || !ahead.stall()), s.valve.Drained(int64(left))
}

func (r *runner) perform(it *item) error {
	var skipped error
	if f := it.epoch.failure.Load(); f != nil {
		skipped = f.err
	}
	if it.action != nil {
		return it.action.perform(skipped)
	}
	if skipped != nil {
		return nil
	}
	p, name := r.stream.pool, r.nameOf(it)
	if p.Watching(name) {
		span := p.Begin("launch", name)
		defer span.End()
	}
	r.kernel, r.grid, r.block = it.kernel, it.grid, it.block
	parallel.For1D(parallel.N(it.grid.X*it.grid.Y*it.grid.Z), r.runBlocks, parallel.On((*pool.Pool)(p)), parallel.Name(name))
	return nil
}

// nameOf gives every launch a name, under which the splitter learns its cost.
func (r *runner) nameOf(it *item) string {
	if it.name != "" {
		return it.name
	}
	if code := cost.Code(it.kernel); code != r.code {
		r.code, r.codeName = code, runtime.FuncForPC(code).Name()
	}
	return r.codeName
}

func (r *runner) callKernel(worker int, x parallel.Range) {
	b, kernel, grid := r.blocks.Get(worker), r.kernel, r.grid
	b.Grid, b.Size = grid, r.block
	for i := x.Start; i < x.Stop; {
		first := Dim{X: i}
		if i >= grid.X {
			first = Dim{i % grid.X, i / grid.X % grid.Y, i / grid.X / grid.Y}
		}
		n := min(grid.X-first.X, x.Stop-i)
		b.Index = first
		callRow(kernel, b, first.X, first.X+n)
		i += n
	}
}

// callRow stands apart so that there are few values to reload after each call.
//
//go:noinline
func callRow(kernel func(*Block), b *Block, from, to int) {
	for x := from; x < to; x++ {
		b.Index.X, b.used = x, 0
		kernel(b)
	}
}

// end finishes the current item, and fails its epoch if err is the first error.
func (r *runner) end(err error) {
	s, it := r.stream, &r.batch[r.next]
	if e := it.epoch; err != nil && e.failure.Load() == nil {
		e.failure.Store(&failure{s.progress.ended.Load() + 1, err})
		retain(s, true)
		if sched.IsPanic(err) {
			sched.LogUnheard(err, func() bool { return e.heard.Load() || s.progress.waiters.Load() > 0 })
		}
	}
	r.kernel, it.kernel, it.action = nil, nil, nil
	r.next++
	r.woke = s.progress.end() || r.woke
}
