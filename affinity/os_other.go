//go:build !linux && !windows

package affinity

import (
	"errors"
	"fmt"
	"runtime"
)

var errNoBinding = fmt.Errorf("affinity: cannot bind threads to CPUs on %s: %w", runtime.GOOS, errors.ErrUnsupported)

func allowed() ([]CPU, error) { return nil, errNoBinding }
func confine(int, int) error  { return errors.ErrUnsupported }
func release(int) bool        { return true }
func threadID() int           { return 0 }
func onMainThread() bool      { return false }
func current() int            { return -1 }
