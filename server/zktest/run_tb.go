package zktest

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/zkd/zkd/server/internal/explore"
)

// runTB is the testing.TB of one run. What it is told goes to the run, and not to the real test.
type runTB struct {
	testing.TB
	run     *run
	helpers sync.Map // of functions' names
}

// testify words a failure itself, and traces it through the harness too.
var (
	unexpectedError = regexp.MustCompile(`Received unexpected error:\s+(.*)`)
	testifyTrace    = regexp.MustCompile(`(?s)^\s*Error Trace:.*?\n(\tError: )`)
)

func (t *runTB) report(v explore.Verdict, text string, args []any) {
	calls := callers()
	t.run.decide(v, calls.String(), errorsAmong(args...)+capture(unexpectedError, text))
	if text == "" {
		return
	}
	text = testifyTrace.ReplaceAllString(text, "\n$1")
	isUsers := func(f runtime.Frame) bool { _, helps := t.helpers.Load(f.Function); return !helps }
	if i := slices.IndexFunc(calls, isUsers); i >= 0 {
		text = place(calls[i]) + ": " + text
	}
	t.run.say(text)
}

func (t *runTB) Log(args ...any) { t.report(explore.Passed, fmt.Sprintln(args...), nil) }

func (t *runTB) Logf(format string, args ...any) {
	t.report(explore.Passed, fmt.Sprintf(format, args...), nil)
}

func (t *runTB) Fail()             { t.report(explore.Failed, "", nil) }
func (t *runTB) Error(args ...any) { t.report(explore.Failed, fmt.Sprintln(args...), args) }

func (t *runTB) Errorf(format string, args ...any) {
	t.report(explore.Failed, fmt.Sprintf(format, args...), args)
}

func (t *runTB) FailNow() {
	t.Fail()
	runtime.Goexit()
}

func (t *runTB) Fatal(args ...any) {
	t.Error(args...)
	runtime.Goexit()
}

func (t *runTB) Fatalf(format string, args ...any) {
	t.Errorf(format, args...)
	runtime.Goexit()
}

func (t *runTB) SkipNow()         { t.Skipf("") }
func (t *runTB) Skip(args ...any) { t.Skipf("%s", fmt.Sprintln(args...)) }

func (t *runTB) Skipf(format string, args ...any) {
	t.report(explore.Inconclusive, fmt.Sprintf(format, args...), nil)
	runtime.Goexit()
}

func (t *runTB) Failed() bool  { return t.run.verdictSoFar().IsFailure() }
func (t *runTB) Skipped() bool { return t.run.verdictSoFar() == explore.Inconclusive }

func (t *runTB) Helper() {
	var counter [1]uintptr
	runtime.Callers(2, counter[:])
	f, _ := runtime.CallersFrames(counter[:]).Next()
	t.helpers.Store(f.Function, true)
}

func (t *runTB) Cleanup(cleanup func()) {
	t.run.mu.Lock()
	defer t.run.mu.Unlock()
	t.run.cleanups = append(t.run.cleanups, cleanup)
}

func (t *runTB) Context() context.Context { return t.run.ctx }

func (t *runTB) TempDir() string {
	dir, err := os.MkdirTemp("", "zktest-run-")
	if err != nil {
		t.Fatalf("TempDir: %v", err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (t *runTB) Setenv(string, string) { t.refuse("Setenv") }
func (t *runTB) Chdir(string)          { t.refuse("Chdir") }

func (t *runTB) refuse(method string) {
	t.Fatalf("zktest: %s would reach the runs that go on beside this one: call it before Explore", method)
}

func (t *runTB) Output() io.Writer { return runOutput{t.run} }

type runOutput struct{ run *run }

func (o runOutput) Write(text []byte) (int, error) {
	o.run.say(string(text))
	return len(text), nil
}
