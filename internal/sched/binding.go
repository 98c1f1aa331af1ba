package sched

import (
	"unsafe"
)

// binding is a pointer that a goroutine keeps for as long as it runs in one scope.
type binding struct {
	pointer unsafe.Pointer
	scope   *Scope
	depth   int
}

// Binding is the time for which a pointer is bound.
type Binding struct {
	caller *caller
	outer  binding
}

// Bind makes Bound return the pointer on this goroutine until End, except inside other scopes.
// It is how nested calls of parallel.Invoke find their stack.
func Bind(pointer unsafe.Pointer) Binding {
	c := enter()
	b := Binding{c, c.bound}
	c.bound = binding{pointer, c.scope, c.depth}
	return b
}

// End restores what was bound before.
func (b Binding) End() {
	b.caller.bound = b.outer
	b.caller.leave()
}

// Bound returns the pointer that is bound, or nil.
func Bound() unsafe.Pointer {
	if c := current(); c != nil && c.bound.scope == c.scope && c.bound.depth == c.depth {
		return c.bound.pointer
	}
	return nil
}
