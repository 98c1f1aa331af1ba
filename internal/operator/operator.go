// Package operator has what packages reduce and parallel both do with a reduction operator.
package operator

// Op is reduce.Op.
type Op[T any] interface {
	Identity() T
	Combine(a, b T) T
}

// Copy has the operator itself make a value that equals x and that it may change.
func Copy[T any](op Op[T], x T) T { return op.Combine(op.Identity(), x) }

// TreeOf returns reduce.Tree for that operator, and one part or more.
func TreeOf[T any](op Op[T]) func(parts []T) T {
	if own, ok := op.(interface{ TreeAll(parts []T) T }); ok {
		return own.TreeAll
	}
	return func(parts []T) T { return Tree(parts, op.Combine) }
}

// Tree is reduce.Tree for one part or more.
func Tree[T any](parts []T, combine func(a, b T) T) T {
	for gap := 1; gap < len(parts); gap *= 2 {
		for i := gap; i < len(parts); i += 2 * gap {
			parts[i-gap] = combine(parts[i-gap], parts[i])
		}
	}
	return parts[0]
}
