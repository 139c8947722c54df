package gctune

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheHeadroomFollowsTheHeapAfterACollection(t *testing.T) {
	t.Setenv("GOGC", "")
	Tune(t.Context())()
	for _, size := range []int{leastHeadroom, 0} {
		held := make([]byte, size)
		for (readMetric("/gc/gogc:percent") == mostPercent) != (size == 0) {
			require.Less(t, readMetric("/gc/cycles/forced:gc-cycles"), uint64(10_000), "collections go unnoticed")
			runtime.GC()
		}
		runtime.KeepAlive(held)
	}
}
