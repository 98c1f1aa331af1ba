//go:build !sim

package host

import (
	"bytes"
	"runtime"
	"sync"
	"testing"
	"time"
)

var (
	inTestBinary = testing.Testing()
	// outside has numbers of goroutines that were found in no bubble, and so never will be.
	outside [256]uint32
)

// InBubble reports whether the caller is inside a testing/synctest bubble. Only
// test binaries can have one, so other programs pay nothing to ask.
func InBubble() bool { return inTestBinary && inBubble() }

func inBubble() bool {
	number := quickNumber()
	known := &outside[number%uint32(len(outside))]
	if number != 0 && Peek(known) == number {
		return false
	}
	// Only a bubble's clock has no monotonic reading, whatever it is set to. This takes 60 ns.
	if now := time.Now(); now == now.Round(0) { //nolint:staticcheck // Equal would ignore that reading.
		return true
	}
	if locateNumber(); number != 0 {
		Poke(known, number)
	}
	return false
}

// Bubble returns the number of the caller's synctest bubble, or 0 outside any.
func Bubble() uint64 {
	if !InBubble() {
		return 0
	}
	return max(numberInTrace("synctest bubble "), 1)
}

func goroutineNumber() uint64 { return numberInTrace("goroutine ") }

var headers = sync.Pool{New: func() any { return new([128]byte) }}

// numberInTrace returns the number after a label at the top of the caller's stack trace.
func numberInTrace(label string) (number uint64) {
	header := headers.Get().(*[128]byte)
	defer headers.Put(header)
	_, digits, _ := bytes.Cut(header[:runtime.Stack(header[:], false)], []byte(label))
	for ; len(digits) > 0 && digits[0]-'0' <= 9; digits = digits[1:] {
		number = number*10 + uint64(digits[0]-'0')
	}
	return number
}
