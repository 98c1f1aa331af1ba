//go:build purego || !(amd64 || arm64)

package reduce

// There are no kernels for tests to turn off.
var vectors, avx512 bool

func sumLeaf[T Float](xs, ys []T) T                 { return portableSum(xs, ys) }
func extremeLeaf[T Number](xs []T, greatest bool) T { return portableExtreme(xs, greatest) }
