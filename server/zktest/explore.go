package zktest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zkd/zkd/server/internal/explore"
)

// Explore looks for a program's ZooKeeper bugs. The scenario does the program's work, and checks
// what must hold at its end. Explore runs it without a fault, and then with each fault at each
// request and event, every time on a fresh ensemble of three. It fails the test with what it finds.
//
// The faults are only those of a real ensemble, so a correct program passes. Where the program
// may give up on an error, the scenario calls Skip. Runs go on side by side, so they must share
// nothing. With [InMemoryNetwork] each run gets a synctest bubble, and timeouts cost nothing.
//
// If the environment has ZKTEST_REPLAY, as a report gives it, only that schedule is run.
func Explore(t testing.TB, scenario func(t testing.TB, e *Ensemble), opts ...Option) Report {
	t.Helper()
	o, err := newSearchOptions(true, opts)
	if err != nil {
		t.Fatalf("zktest: Explore: %v", err)
	}
	o.search.replay = cmp.Or(os.Getenv(replayVariable), o.search.replay)
	r := &runner{opts: o, inTest: true, scenario: func(r *run, c *Cluster) {
		tb := &runTB{TB: t, run: r}
		e := &Ensemble{c, tb}
		tb.Cleanup(func() { c.disown(e) })
		scenario(tb, e)
	}}
	runOne := explore.Runner(r.run)
	if test, _ := t.(*testing.T); o.inMemoryNetwork {
		runOne = r.inBubbles(cmp.Or(test, new(testing.T))) // synctest wants a T, and hears nothing from us
	}
	ctx, cancel, err := inTimeFor(t)
	if err != nil {
		t.Fatalf("zktest: Explore: %v", err)
	}
	defer cancel()
	running, err := newLogbook(t.Name())
	if err != nil {
		t.Fatalf("zktest: Explore: %v", err)
	}
	defer running.close()
	// Hardly anything outlives a run, and go-zookeeper allocates 3 MB for a connection, so the
	// collector would work through every run. Memory that is held and never touched spaces it out.
	defer runtime.KeepAlive(make([]byte, 16<<20))

	report, err := o.explore(ctx, running.around(runOne))
	for _, f := range report.Findings {
		t.Errorf("%s\nReplay: %s", f, replayCommand(t.Name(), f.Replay))
	}
	if err == nil || report.Points > 0 {
		t.Logf("zktest: %s", report)
	}
	// Nothing here is fatal, since a schedule to replay may be meant for the test's next Explore.
	switch outOfTime := errors.Is(err, context.DeadlineExceeded); {
	case outOfTime && report.struck() == 0:
		t.Errorf("zktest: Explore: no fault struck before the test's timeout came near")
	case err != nil && !outOfTime:
		t.Errorf("zktest: Explore: %v", err)
	}
	return report
}

// inTimeFor returns a context that ends early enough to stop the runs, and report, before the test times out.
func inTimeFor(t testing.TB) (ctx context.Context, cancel context.CancelFunc, err error) {
	defer func() {
		if recover() != nil { // as Deadline does in a bubble
			err = errors.New("it cannot run inside a synctest bubble: with InMemoryNetwork it makes one for each run")
		}
	}()
	if test, ok := t.(interface{ Deadline() (time.Time, bool) }); ok {
		if deadline, ok := test.Deadline(); ok {
			ctx, cancel = context.WithDeadline(context.Background(), deadline.Add(-min(time.Until(deadline)/3, time.Minute)))
			return ctx, cancel, nil
		}
	}
	return context.Background(), func() {}, nil
}

// ErrInconclusive is how a scenario tells [Search] that its program gave up, as it may.
var ErrInconclusive = errors.New("inconclusive")

// Search is [Explore] without a test. The scenario fails by returning an error, and must return
// once its context ends. Failures are alike if the first lines of their errors differ only in
// numbers. Runs are always on the real clock.
//
// The error is about the options, a scenario that fails without a fault, or a search in which no
// fault struck; or it is the context's.
func Search(ctx context.Context, scenario func(context.Context, *Cluster) error, opts ...Option) (Report, error) {
	o, err := newSearchOptions(false, opts)
	if err != nil {
		return Report{}, err
	}
	r := &runner{opts: o, scenario: func(r *run, c *Cluster) {
		err := scenario(r.ctx, c)
		if err == nil {
			return
		}
		if errors.Is(err, ErrInconclusive) {
			r.decide(explore.Inconclusive, "", "")
		}
		headline, _, _ := strings.Cut(err.Error(), "\n")
		r.decide(explore.Failed, numbers.ReplaceAllString(headline, "#"), causeIn(headline))
		r.say(err.Error())
	}}
	return o.explore(ctx, r.run)
}

var (
	numbers   = regexp.MustCompile(`[[:xdigit:]x-]*\d[[:xdigit:]x-]*`)
	assertion = regexp.MustCompile(`^(assert |[\w.$]*Assertion)`)
)

// causeIn returns the error that a program met, going by its last words. An assertion's words are
// the program's own, unless it is JUnit's that nothing be thrown.
func causeIn(headline string) string {
	if assertion.MatchString(headline) {
		_, headline, _ = strings.Cut(headline, "Unexpected exception")
	}
	return headline
}

func (o *options) explore(ctx context.Context, run explore.Runner) (Report, error) {
	s, began := o.search, time.Now()
	if s.replay != "" {
		return o.runAgain(ctx, s.replay, run)
	}
	faults, err := o.faults()
	if err != nil {
		return Report{}, err
	}
	config := explore.Config{Faults: faults, MaxFaults: s.maxFaults, MaxRuns: s.maxRuns, Jobs: s.jobs, Seed: s.seed}
	if s.maxTime > 0 {
		config.Budget = began.Add(s.maxTime)
	}
	if s.progress != nil {
		config.Progress = func(sofar explore.Result) { s.progress(newReport(sofar, began)) }
	}
	result, err := explore.Search(ctx, config, run)
	if baseline := (*explore.BaselineError)(nil); errors.As(err, &baseline) {
		err = o.explain(baseline.Outcome)
	}
	report := newReport(result, began)
	if err == nil && report.struck() == 0 {
		err = errors.New("no fault struck, so nothing was tested")
	}
	return report, err
}

func (o *options) runAgain(ctx context.Context, name string, run explore.Runner) (Report, error) {
	schedule, err := explore.ParseSchedule(name)
	if err != nil {
		return Report{}, misuse("the schedule to replay: %v", err)
	}
	if o.voters == 1 && slices.ContainsFunc(schedule, func(k explore.Strike) bool { return k.Fault == explore.LeaderChange }) {
		return Report{}, errOneLeader
	}
	began, timeline := time.Now(), ""
	result, err := explore.Replay(ctx, schedule, func(ctx context.Context, s explore.Schedule) (explore.Outcome, error) {
		outcome, err := run(ctx, s)
		timeline = outcome.Timeline
		return outcome, err
	})
	report := newReport(result, began)
	switch {
	case err != nil || result.Failed > 0:
	case len(result.Unreached) > 0:
		err = fmt.Errorf("the run did not reach every point of %s, so it shows nothing. The clients did this:\n%s", name, strings.TrimSpace(timeline))
	default:
		report.Notes = append(report.Notes, "the clients did this:\n"+strings.TrimSpace(timeline))
	}
	return report, err
}

// explain says why a run without a fault leaves nothing to explore.
func (o *options) explain(baseline explore.Outcome) error {
	text := "the scenario fails without a fault"
	switch baseline.Verdict {
	case explore.Passed:
		text = "the scenario passes without a request to the ensemble"
	case explore.Inconclusive:
		text = "the scenario gives up without a fault"
	default:
	}
	switch {
	case len(baseline.Steps) == 0 && o.inMemoryNetwork:
		text += " (no client connected: with InMemoryNetwork, each needs the fixture's dialer)"
	case len(baseline.Steps) == 0:
		text += " (no client connected)"
	case o.maxSession == realSession:
		text += fmt.Sprintf(" (sessions last at most %v here, to keep outages short)", realSession)
	}
	return errors.New(strings.TrimSpace(text + "\n" + baseline.Message + "\n" + baseline.Timeline))
}
