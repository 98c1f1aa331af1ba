package sched

import "github.com/spindle/spindle/internal/host"

// Shelf has the room that long queues have needed, until the collector takes it. The zero value is ready.
type Shelf[T any] struct{ rooms host.Pool }

// Put gives up room that refers to nothing.
func (s *Shelf[T]) Put(room []T) {
	if cap(room) <= 2*ValveLimit { // Steady use would keep a larger one alive.
		s.rooms.Put(new(room[:cap(room)]))
	}
}

// Take returns room for more than so many items, or nil.
func (s *Shelf[T]) Take(beyond int) []T {
	if room, ok := s.rooms.Get().(*[]T); ok && len(*room) > beyond {
		return *room
	}
	return nil
}
