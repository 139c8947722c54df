package zktest

import (
	"context"
	"fmt"
	"maps"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/zkd/zkd/server/internal/explore"
)

const replayVariable = "ZKTEST_REPLAY"

// replayCommand returns a line for a shell, which runs one test under one schedule.
func replayCommand(test, schedule string) string {
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^") + "$"
	command := fmt.Sprintf("%s=%s go test -run '%s'", replayVariable, schedule, strings.ReplaceAll(pattern, "'", `'\''`))
	build, ok := debug.ReadBuildInfo()
	if !ok || !strings.HasSuffix(build.Path, ".test") {
		return command
	}
	for _, setting := range build.Settings {
		// Without its tags the test may not exist, and go test would pass.
		if setting.Key == "-tags" || setting.Key == "-race" {
			command += " " + setting.Key + "=" + setting.Value
		}
	}
	return command + " " + strings.TrimSuffix(build.Path, ".test")
}

// logbook keeps the schedules that are running in a file. A panic on a goroutine that the
// scenario started ends the process, and then only the file says which runs were to blame.
type logbook struct {
	test string

	mu      sync.Mutex
	file    *os.File
	running map[*explore.Schedule]string
}

func newLogbook(test string) (*logbook, error) {
	file, err := os.CreateTemp("", "zktest-running-*.txt")
	if err == nil {
		// A test's own log is held back until it ends, and so would be lost.
		fmt.Fprintf(os.Stderr, "zktest: if %s crashes, %s has the runs that were under way\n", test, file.Name())
	}
	return &logbook{test: test, file: file, running: map[*explore.Schedule]string{}}, err
}

func (l *logbook) around(run explore.Runner) explore.Runner {
	return func(ctx context.Context, schedule explore.Schedule) (explore.Outcome, error) {
		if err := l.enter(&schedule); err != nil {
			return explore.Outcome{}, err
		}
		defer l.leave(&schedule)
		return run(ctx, schedule)
	}
}

func (l *logbook) enter(s *explore.Schedule) error {
	command := replayCommand(l.test, s.String()) + "\n"
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running[s] = command
	// Written before it is cut to length, so that the file is never empty.
	n, err := l.file.WriteAt([]byte(strings.Join(slices.Sorted(maps.Values(l.running)), "")), 0)
	if err != nil {
		return err
	}
	return l.file.Truncate(int64(n))
}

// leave writes nothing: a run's goroutines can still panic just after it has ended.
func (l *logbook) leave(s *explore.Schedule) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.running, s)
}

func (l *logbook) close() {
	_ = l.file.Close()
	_ = os.Remove(l.file.Name())
}
