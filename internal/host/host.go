// Package host lets busy workers look after the program and the machine around them.
package host

import "time"

// Usage is what the OS has charged to one thread.
type Usage struct {
	Thread      int // 0 where the OS does not say.
	CPU         time.Duration
	Preemptions int64
}
