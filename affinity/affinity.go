// Package affinity finds the CPUs that a process may use, chooses among them,
// and binds threads to them. Binding works on Linux and Windows; elsewhere
// [Allowed] returns an error that wraps [errors.ErrUnsupported].
package affinity

// CPU describes one logical CPU.
type CPU struct {
	ID    int  // The OS's number. On Windows, 64 × group + number in the group.
	Core  int  // The lowest ID on the same core: SMT siblings share it.
	Cache int  // The lowest ID with the same last-level cache, or 0 if the OS does not say.
	Node  int  // The NUMA node.
	Slow  bool // An efficiency core, on a machine that has faster ones.
}

// Allowed returns the CPUs that the process may run on, by rising ID.
func Allowed() ([]CPU, error) { return allowed() }

// Current returns the ID of the CPU that the caller is on, or -1 if the OS does
// not say. Unless the caller is bound, the answer may be out of date at once.
func Current() int { return current() }
