package zktest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zkd/zkd/server/internal/explore"
	"github.com/zkd/zkd/server/internal/netio"
)

// Bubble runs a test with an ensemble inside [synctest.Test], where timeouts cost no waiting.
// Give each client the fixture's dialer, and close it with defer or t.Cleanup. Unlike a bare
// synctest.Test, it lets clients' goroutines end after the test, and does not panic if some remain.
func Bubble(t *testing.T, test func(t *testing.T, e *Ensemble), opts ...Option) {
	t.Helper()
	deadlocked := inBubble(t, func(t *testing.T) {
		test(t, Start(t, slices.Concat(opts, []Option{InMemoryNetwork()})...))
	})
	if deadlocked && !t.Failed() {
		t.Error("zktest: Bubble: the test has left goroutines that never end: is a client still open?")
	}
}

// inBubble reports whether goroutines were left blocked in the bubble.
func inBubble(t *testing.T, f func(*testing.T)) (deadlocked bool) {
	defer func() {
		value := recover()
		if deadlocked = strings.HasPrefix(fmt.Sprint(value), "deadlock: "); value != nil && !deadlocked {
			panic(value)
		}
	}()
	synctest.Test(t, func(t *testing.T) {
		// The clock stops when the test ends, and go-zookeeper's goroutines sleep on after Close.
		t.Cleanup(func() { time.Sleep(time.Minute) })
		f(t)
	})
	return false
}

const frozen = `the fake clock has stood still for %v. Under synctest it cannot move while a goroutine computes, uses a
socket or waits for a sync.Mutex. If this is no deadlock, explore the scenario without InMemoryNetwork.`

// go-zookeeper fails each call at once after Close, so a loop that retries it never pauses again.
const abandoned = "a goroutine kept a run's fake clock still, and cannot be stopped: if the scenario starts any, end its retry loops with t.Context()"

// inBubbles returns a runner that gives each run a bubble, and watches it by the real clock.
func (r *runner) inBubbles(t *testing.T) explore.Runner {
	type result struct {
		outcome explore.Outcome
		err     error
	}
	return func(ctx context.Context, schedule explore.Schedule) (explore.Outcome, error) {
		if err := ctx.Err(); err != nil {
			return explore.Outcome{}, err
		}
		ctx = context.WithoutCancel(ctx) // a wait on a channel from outside would stop the bubble's clock
		var a attempt
		var seconds atomic.Int64
		results := make(chan result, 1)
		go func() {
			var res result
			defer func() { // also if synctest ends this goroutine, as it does after a data race
				if value := recover(); value != nil {
					res.err = fmt.Errorf("the run's bubble: %v", value)
				}
				results <- res
			}()
			inBubble(t, func(t *testing.T) {
				go countSeconds(t.Context(), &seconds)
				res.outcome, res.err = r.carryOut(ctx, schedule, &a)
			})
		}()
		watchdog := time.NewTicker(r.opts.search.frozenAfter)
		defer watchdog.Stop()
		for progress := int64(-1); ; {
			select {
			case res := <-results:
				return res.outcome, res.err
			case <-watchdog.C:
			}
			before := progress
			if progress = seconds.Load() + a.steps(); progress == before {
				// Nothing outside a bubble may touch its channels, so the ensemble stays as it is.
				a.hang(fmt.Sprintf(frozen, r.opts.search.frozenAfter))
				o := a.outcome()
				o.Remarks = []string{abandoned}
				return o, nil
			}
		}
	}
}

func countSeconds(ctx context.Context, seconds *atomic.Int64) {
	for netio.Sleep(ctx, time.Second) {
		seconds.Add(1)
	}
}

func (a *attempt) steps() int64 {
	t := a.trial.Load()
	if t == nil {
		return 0
	}
	t.cluster.gate.mu.Lock()
	defer t.cluster.gate.mu.Unlock()
	return int64(len(t.lines))
}
