//go:build purego || !amd64

package reduce

func sumLeaf[T Float](xs []T) T     { return portableLeaf(xs, nil) }
func dotLeaf[T Float](xs, ys []T) T { return portableLeaf(xs, ys) }
