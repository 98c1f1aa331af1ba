//go:build purego || !(386 || amd64 || arm64)

package goid

import (
	"runtime"
	"sync"
)

var headers = sync.Pool{New: func() any { return new([32]byte) }}

// Current identifies the calling goroutine by the number that heads its stack
// trace, which takes microseconds.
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
