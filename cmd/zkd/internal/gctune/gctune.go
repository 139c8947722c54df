// Package gctune fits Go's garbage collector to the size of a server's tree.
package gctune

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go lets the heap double between collections. That collects a small tree far
// too often, and wastes memory on a large one. These are bounds on the headroom.
const (
	leastHeadroom = 64 << 20
	leastPercent  = 30
	mostPercent   = 400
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
	for percent := mostPercent; ; {
		collected := nextCollection()
		// Setting it stops the world, so only when it has changed.
		if want := percentFor(readMetric("/gc/heap/live:bytes")); want != percent {
			percent = want
			debug.SetGCPercent(percent)
		}
		select {
		case <-collected:
		case <-ctx.Done():
			return
		}
	}
}

// nextCollection is closed after a garbage collection. Nothing else changes the
// measure of the live heap, so an idle server need not wake to look.
func nextCollection() <-chan struct{} {
	collected := make(chan struct{})
	runtime.AddCleanup(new(*byte), func(c chan struct{}) { close(c) }, collected)
	return collected
}

func percentFor(liveBytes uint64) int {
	return int(min(max(100*leastHeadroom/max(liveBytes, 1), leastPercent), mostPercent))
}

func readMetric(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
