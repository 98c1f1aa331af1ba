// Package unheard sees that a panic in asynchronous work is not lost.
package unheard

import (
	"errors"
	"log"
	"time"

	"github.com/spindle/spindle/pool"
)

// Grace is how long somebody has to come for a panic before it is logged.
const Grace = time.Second

// IsPanic reports whether err comes from a panic or from runtime.Goexit.
func IsPanic(err error) bool {
	var p *pool.Panic
	return errors.As(err, &p)
}

// Log logs err after the grace period, unless heard then reports true.
func Log(err error, heard func() bool) {
	time.AfterFunc(Grace, func() {
		if !heard() {
			log.Printf("spindle: nobody has waited for work that panicked: %v", err)
		}
	})
}
