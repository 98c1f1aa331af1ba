//go:build purego || !(amd64 || arm64)

package goid

import (
	"runtime"
	"sync"
)

// Cheap reports whether Current takes nanoseconds, not microseconds.
const Cheap = false

var headers = sync.Pool{New: func() any { return new([32]byte) }}

// Current identifies the calling goroutine by the number that heads its stack trace.
func Current() ID {
	header := headers.Get().(*[32]byte)
	defer headers.Put(header)
	var id ID
	for _, c := range header[len("goroutine "):runtime.Stack(header[:], false)] {
		if c == ' ' {
			break
		}
		id = id*10 + ID(c-'0')
	}
	return id
}
