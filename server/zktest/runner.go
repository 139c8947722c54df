package zktest

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/zkd/zkd/server/internal/explore"
)

// runner runs a scenario under one schedule after another, each time on a fresh ensemble.
type runner struct {
	opts     options
	scenario func(*run, *Cluster)
	inTest   bool // for Explore, and not for Search
}

// attempt is a run with its ensemble.
type attempt struct {
	run
	trial atomic.Pointer[trial] // nil until the ensemble serves
}

func (r *runner) run(ctx context.Context, schedule explore.Schedule) (explore.Outcome, error) {
	return r.carryOut(ctx, schedule, &attempt{})
}

func (r *runner) carryOut(ctx context.Context, schedule explore.Schedule, a *attempt) (o explore.Outcome, err error) {
	opts := r.opts
	// A fault may well keep a request of the scenario from being sent, and so a Once from striking.
	opts.strict = opts.strict && len(schedule) == 0
	if opts.dir != "" {
		if opts.dir, err = makeRunDir(opts.dir); err != nil {
			return o, err
		}
		defer func() { _ = os.RemoveAll(opts.dir) }()
	}
	c, err := launch(opts)
	if err != nil {
		return o, err
	}
	defer func() {
		if closeErr := c.Close(); closeErr != nil && !o.Verdict.IsFailure() {
			o.Verdict, o.Site, o.Message = explore.Failed, "Close", "zktest: Close: "+closeErr.Error()
		}
	}()
	t, err := c.beginTrial(schedule)
	if err != nil {
		return o, err
	}
	a.trial.Store(t)
	a.ctx, a.cancel = context.WithCancel(ctx)

	ended := r.supervise(ctx, a, func() { r.scenario(&a.run, c) }, &o)
	a.cancel()
	for cleanup := a.nextCleanup(); cleanup != nil; cleanup = a.nextCleanup() {
		if ended {
			ended = r.supervise(ctx, a, cleanup, &o)
		} else {
			awaitBriefly(a.spawn(cleanup))
		}
	}
	if ended {
		o = a.outcome()
	}
	if ended && len(schedule) == 0 {
		o.Remarks = r.remarks(c, o.Steps)
	}
	return o, ctx.Err()
}

func makeRunDir(parent string) (string, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "run-")
}

// supervise runs the user's code, and reports whether it ended. If not, it sets the outcome.
func (r *runner) supervise(ctx context.Context, a *attempt, code func(), o *explore.Outcome) bool {
	t, done := a.trial.Load(), a.spawn(code)
	why := t.awaitEnd(ctx, done, r.opts.search.runTimeout)
	if why == "" {
		return true
	}
	if r.inTest {
		a.hang(why)
	} else { // where it hangs is in another process, perhaps, and the scenario's error will tell more
		a.decide(explore.Hung, "", "")
		a.say(why)
		a.cancel()
		awaitBriefly(done)
	}
	*o = a.outcome()
	// Most waits end with the context or the session, and the code can then close its clients.
	a.cancel()
	for session := range t.cluster.gate.connected() {
		_ = t.cluster.ExpireSession(session)
	}
	awaitBriefly(done)
	return false
}

// awaitEnd returns why it gave up on the code, or "".
func (t *trial) awaitEnd(ctx context.Context, done chan struct{}, limit time.Duration) string {
	began := time.Now()
	for left := limit; left > 0; left = t.cluster.timeLeft(began, limit) {
		select {
		case <-done:
			return ""
		case <-ctx.Done():
			return "the search has ended"
		case <-t.flooded:
			return fmt.Sprintf("the run was still going after %d requests", t.cluster.opts.search.mostSteps)
		case <-time.After(left):
		}
	}
	return fmt.Sprintf("the run was still going after %v", limit)
}

func awaitBriefly(done chan struct{}) {
	select {
	case <-done:
	case <-time.After(comeback):
	}
}

// outcome ends the attempt, as far as its result goes.
func (a *attempt) outcome() explore.Outcome {
	o := a.seal()
	if t := a.trial.Load(); t != nil {
		if o.Steps, o.Hits = t.end(); o.Verdict == explore.Unhandled && len(o.Hits) == 0 {
			o.Verdict = explore.Failed // no fault caused that error
		}
		if o.Verdict != explore.Passed || t.cluster.opts.search.replay != "" {
			o.Timeline = t.cluster.Timeline()
		}
	}
	return o
}

// remarks says what is doubtful about a scenario that has ended without a fault.
func (r *runner) remarks(c *Cluster, steps []explore.Step) (remarks []string) {
	if slices.ContainsFunc(steps, func(s explore.Step) bool { return s.Nature == explore.Taken }) {
		remarks = append(remarks, "requests that the scenario's own faults took are not explored")
	}
	if !c.opts.strict { // else they fail Close
		for _, d := range c.takeDoubts(nil) {
			remarks = append(remarks, d.text)
		}
	}
	c.gate.mu.Lock()
	defer c.gate.mu.Unlock()
	for _, p := range c.gate.current() {
		if r.inTest && !p.parted && !p.isBusy() {
			return append(remarks, "the scenario leaves a client connected: each run leaks one, which goes on dialling")
		}
	}
	return remarks
}
