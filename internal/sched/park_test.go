package sched

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/spindle/spindle/internal/host"
)

func TestAPinnedWorkerThatLostItsCPUStopsSpinning(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	p := newPool(2, false)
	p.placement = &placement{cpus: []int{0, 1}, distinct: 2, vacate: func() {}}
	w := &Worker{caller: new(caller), pool: p, slot: p.slots[1], rest: rest{since: host.Now() - time.Second, spin: time.Hour}}
	w.slot.parker = host.NewParker()
	retired := make(chan bool)
	go func() { retired <- !w.awaitFill() }()

	require.Eventually(t, func() bool { return p.Stats().Parks > 0 }, time.Minute, time.Millisecond)
	p.Close()
	require.True(t, <-retired)
}
