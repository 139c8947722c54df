//go:build unix

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/cmd/zkd/internal/terminal"
	"github.com/zkd/zkd/server/zktest"
)

const lostCreate = "lost-reply::create:/jobs/job:1"

// explore runs zkd explore on one of the programs. It returns standard output, and then the error.
func explore(t *testing.T, wantStatus int, flags string, program ...string) (out, complaint string) {
	t.Helper()
	args := strings.Fields("explore " + flags)
	if program != nil {
		args = append(append(args, "--", os.Args[0]), program...)
	}
	out, err := tryTool(t.Context(), args...)
	if wantStatus == 0 {
		require.NoError(t, err, out)
		return out, ""
	}
	require.Error(t, err, out)
	require.Equal(t, wantStatus, exitStatus(err), "%s\n%v", out, err)
	return out, err.Error()
}

func parseReport(t *testing.T, out string) (report zktest.Report) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(out), &report))
	return report
}

func TestExploreFindsABugAndSaysHowToReplayIt(t *testing.T) {
	t.Parallel()
	out, _ := explore(t, 1, "--only lost-reply --timeout 90s --seed 7", "submit", "retry", "it's")
	require.Contains(t, out, "Found a failure, in 1 run:\n    2 jobs\\x1b[2J\\u009b\n    exit status 1, after this output:\n")
	require.Contains(t, out, "\nReplay: zkd explore --replay "+lostCreate+" --timeout 1m30s -- "+
		terminal.CommandLine(os.Args[0])+` submit retry 'it'\''s'`+"\n")
	require.Contains(t, out, "3 points: 2 passed, 1 failed, 0 inconclusive")
}

func TestExplorePassesACorrectProgram(t *testing.T) {
	t.Parallel()
	out, _ := explore(t, 0, "--only lost-reply --runs 2 --json", "submit", "retry-by-name")
	report := parseReport(t, out)
	require.Equal(t, []int{2, 1}, []int{report.Passed, report.Left})
}

func TestExploreReplaysOneSchedule(t *testing.T) {
	t.Parallel()
	replay := func(status int, onError string) zktest.Report {
		out, _ := explore(t, status, "--json --replay "+lostCreate, "submit", onError)
		require.NotContains(t, out, "\u009b")
		report := parseReport(t, out)
		require.Equal(t, 1, report.Runs)
		return report
	}
	found := replay(1, "retry").Findings[0]
	require.Equal(t, []string{"failure", lostCreate}, []string{found.Kind, found.Replay})
	require.Contains(t, found.Message, "2 jobs\x1b[2J\u009b")
	require.Equal(t, "unhandled", replay(1, "fail").Findings[0].Kind)
	require.Equal(t, 1, replay(0, "give-up").Inconclusive)
	require.Equal(t, 1, replay(0, "retry-by-name").Passed)
}

func TestExploreSaysWhyItCannotSearch(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ flags, program, want string }{
		{"", "", "expected a command"},
		{"--fault 2", "idle", "unknown flag: --fault (see zkd explore --help)"},
		{"--faults 0", "idle", "--faults is 0"},
		{"--jobs 0", "idle", "--jobs is 0"},
		{"--runs 0", "idle", "--runs is 0"},
		{"--members 10", "idle", "--members is 10"},
		{"--timeout 0", "idle", "--timeout is 0s"},
		{"--time -1s", "idle", "--time is -1s"},
		{"--only flood", "idle", `"flood" is not a fault`},
		{"--replay drop", "idle", `"drop" is not of the form`},
		{"--replay " + lostCreate, "idle", "did not reach"},
		{"", "idle", "passes without a request"},
		{"--json", "broken", "fails without a fault"},
		{"", "broken", `| no settings\x1b]0;title\a`},
		{"no-such-program --its-flag", "", `cannot run the command: exec: "no-such-program"`},
		{"--replay none " + filepath.Join("no", "program"), "", "cannot run the command"},
	} {
		var program []string
		if c.program != "" {
			program = []string{c.program}
		}
		out, complaint := explore(t, 2, c.flags, program...)
		require.Contains(t, complaint, c.want)
		require.Empty(t, out)
	}
}
