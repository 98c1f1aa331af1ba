//go:build !sim && (purego || !amd64)

package host

func ticks() uint64     { return uint64(systemClock()) }
func tickScale() uint64 { return 1 << scaleBits }
