// Package gctune fits Go's garbage collector to the size of a server's tree.
package gctune

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Go lets the heap double between collections. That collects a small tree far
// too often, and wastes memory on a large one. These are bounds on the headroom.
const (
	leastHeadroom = 64 << 20
	leastPercent  = 30
	mostPercent   = 400
	interval      = 250 * time.Millisecond
)

// Tune holds the garbage collector back while the tree is loaded,
// since nearly all of that stays. Once started is called, it returns the rest
// to the system and keeps the headroom in bounds. A GOGC of the user's wins.
func Tune(ctx context.Context) (started func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	debug.SetGCPercent(mostPercent)
	return func() { go steer(ctx) }
}

func steer(ctx context.Context) {
	if readMetric("/memory/classes/heap/objects:bytes") > leastHeadroom {
		debug.FreeOSMemory()
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for percent := mostPercent; ; {
		// Setting it stops the world, so only when it has changed.
		if want := percentFor(readMetric("/gc/heap/live:bytes")); want != percent {
			percent = want
			debug.SetGCPercent(percent)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

func percentFor(liveBytes uint64) int {
	return int(min(max(100*leastHeadroom/max(liveBytes, 1), leastPercent), mostPercent))
}

func readMetric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
