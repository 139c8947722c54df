// Command sim runs the simulator over a range of seeds.
package main

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zkd/zkd/server/internal/sim"
)

const (
	// A run of this many seeds fails if it misses a rare path.
	longRun = 1000
	// Of a failure's trace, unless all of it was asked for.
	tailLines = 60
)

func main() {
	seeds := flag.Uint64("seeds", longRun, "how many seeds to run")
	start := flag.Uint64("start", 1, "the first seed")
	workers := flag.Int("workers", runtime.GOMAXPROCS(0), "how many seeds run at once")
	trace := flag.Bool("trace", false, "print the whole trace of the first seed, and stop")
	only := flag.String("only", "", "heed just these invariants, such as I5,I7; for hunting a planted fault")
	flag.Parse()
	debug.SetGCPercent(1000) // a seed's heap is tiny, and all of it is garbage

	var ok bool
	if *trace {
		ok = replay(*start, 0)
	} else {
		ok = runAll(*start, *seeds, *workers, *only)
	}
	if !ok {
		os.Exit(1)
	}
}

// replay prints a seed's last lines, or all of them if lines is zero.
func replay(seed uint64, lines int) bool {
	result := sim.Run(seed, true)
	if lines > 0 {
		result.Trace = result.Trace[max(len(result.Trace)-lines, 0):]
	}
	for _, line := range result.Trace {
		fmt.Println(line)
	}
	if result.Violation != nil {
		fmt.Printf("seed %d breaks %v\n", seed, result.Violation)
	}
	return result.Violation == nil
}

func runAll(start, seeds uint64, workers int, only string) bool {
	var (
		mu      sync.Mutex
		next    = start
		end     = start + seeds // falls to the lowest seed that failed
		reached = sim.Coverage{}
		began   = time.Now()
		group   sync.WaitGroup
	)
	for range workers {
		group.Go(func() {
			mu.Lock()
			defer mu.Unlock()
			for next < end {
				seed := next
				next++
				mu.Unlock()
				result := sim.Run(seed, false)
				mu.Lock()
				reached.Add(result.Reached)
				if v := result.Violation; v != nil && (only == "" || slices.Contains(strings.Split(only, ","), v.Invariant)) {
					end = min(end, seed)
				}
			}
		})
	}
	group.Wait()

	if end < start+seeds {
		replay(end, tailLines)
		fmt.Printf("for the whole trace: go run ./server/internal/sim/cmd/sim -start %d -trace\n", end)
		return false
	}
	for _, path := range sim.Paths() {
		fmt.Printf("%10d  %s\n", reached[path], path)
	}
	fmt.Printf("%d seeds from %d ran clean, %.0f a second on %d workers\n",
		seeds, start, float64(seeds)/time.Since(began).Seconds(), workers)
	if missed := reached.Missed(); seeds >= longRun && len(missed) > 0 {
		fmt.Printf("but they never reached: %q\n", missed)
		return false
	}
	return true
}
