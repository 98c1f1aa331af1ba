//go:build !sim && (purego || !(amd64 || arm64))

package host

// Pause delays a spinning loop for some tens of nanoseconds.
//
//go:noinline
func Pause() {
	for range 32 { //nolint:revive // The empty loop is the delay.
	}
}
