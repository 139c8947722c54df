package zktest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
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
	runOne, deadline := explore.Runner(r.run), time.Time{}
	test, isTest := t.(*testing.T)
	if isTest {
		deadline, _ = test.Deadline()
	}
	if o.inMemoryNetwork {
		runOne = r.inBubbles(cmp.Or(test, new(testing.T))) // synctest wants a T, and hears nothing from us
	}
	if !deadline.IsZero() { // leave time for the runs under way, and for the report
		deadline = deadline.Add(-min(time.Until(deadline)/4, time.Minute))
	}
	running, err := newLogbook(t.Name())
	if err != nil {
		t.Fatalf("zktest: Explore: %v", err)
	}
	defer running.close()
	// Hardly anything outlives a run, and go-zookeeper allocates 3 MB for a connection, so the
	// collector would work through every run. Memory that is held and never touched spaces it out.
	defer runtime.KeepAlive(make([]byte, 16<<20))

	report, err := o.explore(context.Background(), deadline, running.around(runOne))
	for _, f := range report.Findings {
		t.Errorf("%s\nReplay: %s", f, replayCommand(t.Name(), f.Replay))
	}
	if err != nil {
		t.Fatalf("zktest: Explore: %v", err)
	}
	t.Logf("zktest: %s", report)
	return report
}

// ErrInconclusive is how a scenario tells [Search] that its program gave up, as it may.
var ErrInconclusive = errors.New("inconclusive")

// Search is [Explore] without a test. The scenario fails by returning an error, and must return
// once its context ends. Failures are alike if the first lines of their errors differ only in
// numbers. Runs are always on the real clock.
//
// The error is about the options, or about a scenario that fails without a fault, or the context's.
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
		r.decide(explore.Failed, numbers.ReplaceAllString(headline, "#"), headline)
		r.say(err.Error())
	}}
	return o.explore(ctx, time.Time{}, r.run)
}

var numbers = regexp.MustCompile(`[[:xdigit:]x-]*\d[[:xdigit:]x-]*`)

func (o *options) explore(ctx context.Context, deadline time.Time, run explore.Runner) (Report, error) {
	s, began := o.search, time.Now()
	if s.replay != "" {
		return runAgain(ctx, s.replay, run)
	}
	faults, err := o.faults()
	if err != nil {
		return Report{}, err
	}
	config := explore.Config{Faults: faults, MaxFaults: s.maxFaults, MaxRuns: s.maxRuns, Deadline: deadline, Jobs: s.jobs, Seed: s.seed}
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
	return newReport(result, began), err
}

func runAgain(ctx context.Context, name string, run explore.Runner) (Report, error) {
	schedule, err := explore.ParseSchedule(name)
	if err != nil {
		return Report{}, misuse("the schedule to replay: %v", err)
	}
	began, timeline := time.Now(), ""
	result, err := explore.Replay(ctx, schedule, func(ctx context.Context, s explore.Schedule) (explore.Outcome, error) {
		o, err := run(ctx, s)
		timeline = o.Timeline
		return o, err
	})
	report := newReport(result, began)
	switch {
	case err != nil || result.Failed > 0:
	case len(result.Unreached) > 0:
		err = fmt.Errorf("the run did not reach every point of %s, so it shows nothing. The clients did this:\n%s", name, timeline)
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
