// Package defaults says where the front ends run work that names no pool.
package defaults

import (
	"github.com/spindle/spindle/internal/sched"
	"github.com/spindle/spindle/pool"
)

// Pool is that of the work which the call is made inside, or else the default pool.
func Pool(scope *sched.Scope) *sched.Pool {
	if scope != nil {
		return scope.Pool()
	}
	return (*sched.Pool)(pool.Default())
}
