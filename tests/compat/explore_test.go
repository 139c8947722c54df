//go:build compat

package compat

import (
	"encoding/json"
	"flag"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
	"github.com/zkd/zkd/server/zktest"
)

var allFaults = flag.Bool("all-faults", false, "have zkd explore try the outages too, which take 4 s each")

// explore runs zkd explore on a command, whose last argument is the version of its program.
func explore(t *testing.T, wantStatus int, command []string, version string, flags ...string) (report zktest.Report) {
	t.Helper()
	if !*allFaults {
		flags = append(flags, "--only=drop,lost-reply,expiry,lost-reply-expiry,leader-change")
	}
	zkd := procs.Command(t, slices.Concat([]string{"explore", "--json"}, flags, []string{"--"}, command, []string{version})...)
	var complaint strings.Builder
	zkd.Stderr = &complaint
	out, _ := zkd.Output()
	require.Equal(t, wantStatus, zkd.ProcessState.ExitCode(), "%s\n%s", out, &complaint)
	require.NoError(t, json.Unmarshal(out, &report))
	t.Logf("%s: %s", version, report)
	return report
}

func findsOnlyThePlantedBug(t *testing.T, command []string, wantHeadline, wantReplay string) {
	t.Helper()
	findings := explore(t, 1, command, "planted").Findings
	require.Len(t, findings, 1)
	headline, _, _ := strings.Cut(findings[0].Message, "\n")
	require.Equal(t, []string{"failure", wantHeadline, wantReplay}, []string{findings[0].Kind, headline, findings[0].Replay})
	require.Equal(t, 1, explore(t, 1, command, "planted", "--replay", wantReplay).Failed)

	corrected := explore(t, 0, command, "corrected")
	require.Positive(t, corrected.Passed)
	require.Empty(t, corrected.Unreached)
}

func TestExplorePytest(t *testing.T) {
	t.Parallel()
	procs.Require(t, "/usr/lib/python3/dist-packages/pytest", "python3-pytest")
	procs.Require(t, "/usr/lib/python3/dist-packages/kazoo", "python3-kazoo")
	command := strings.Fields("/usr/bin/python3 -B -m pytest -q -p no:cacheprovider testdata/explore/test_jobs.py -k")
	findsOnlyThePlantedBug(t, command, "assert 3 == 2", "lost-reply::create:/jobs/job-:1")
}

func TestExploreJava(t *testing.T) {
	t.Parallel()
	classes := t.TempDir()
	path := []string{classes}
	for _, name := range []string{"curator-framework", "curator-client", "guava"} {
		path = append(path, procs.Require(t, "/usr/share/java/"+name+".jar", "libcurator-recipes-java"))
	}
	classPath := procs.ClassPath(t, path...)
	procs.Run(t, exec.Command(procs.Require(t, "javac", "default-jdk-headless"), "-cp", classPath, "-d", classes, "testdata/explore/Stock.java"))
	findsOnlyThePlantedBug(t, procs.Java(t, "-cp", classPath, "Stock").Args,
		"java.lang.AssertionError: 4 are left, not 7", "lost-reply::setData:/stock:1")
}
