//go:build !linux && !windows

package affinity

import (
	"errors"
	"fmt"
	"runtime"
)

var errNoBinding = fmt.Errorf("affinity: cannot bind threads to CPUs on %s: %w", runtime.GOOS, errors.ErrUnsupported)

func allowed() ([]CPU, error)        { return nil, errNoBinding }
func bind(int) (func() error, error) { return nil, errNoBinding }
func onMainThread() bool             { return false }
func current() int                   { return -1 }
