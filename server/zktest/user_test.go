package zktest_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const module = "github.com/zkd/zkd"

func contentOf(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// newUser makes a module that imports zkd, with testdata's tests and one more file. It returns a
// way to run a shell's line there.
func newUser(t *testing.T, moreTests string) func(line string) (output string, passed bool) {
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	dir, temp := t.TempDir(), t.TempDir()
	for name, content := range map[string]string{
		"go.mod": strings.Replace(contentOf(t, root+"/go.mod"), module, "example.com/user", 1) +
			fmt.Sprintf("require %s v0.0.0\nreplace %[1]s => %q\n", module, root),
		"go.sum":         contentOf(t, root+"/go.sum"),
		"user_test.go":   "//go:build integration\n\n" + contentOf(t, "testdata/user_test.go"),
		"submit_test.go": "package user\n\n" + moreTests,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return func(line string) (string, bool) {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off", "GOFLAGS=-vet=off", "TMPDIR="+temp)
		output, err := cmd.CombinedOutput()
		return string(output), err == nil
	}
}

func TestInAnotherModule(t *testing.T) {
	t.Parallel()
	readme := regexp.MustCompile("(?s)```go\n(.*?)```\n\n```\n(.*?)```").FindStringSubmatch(contentOf(t, "../../README.md"))
	run := newUser(t, readme[1])
	output, built := run("go test -c -o tests -tags integration")
	require.True(t, built, output)
	fails := func(t *testing.T, line string) string {
		output, passed := run(line)
		require.False(t, passed, output)
		return output
	}

	t.Run("it works, and links little", func(t *testing.T) {
		output, _ := run("./tests -test.v -test.run TestExpiry")
		require.Contains(t, output, "--- PASS: TestExpiry")
		linked, _ := run("go list -deps -f '{{with .Module}}{{.Path}}{{end}}' " + module + "/server/zktest")
		require.Contains(t, linked, module)
		require.Subset(t, []string{module, "github.com/hashicorp/go-msgpack/v2", "github.com/tidwall/btree", "go.etcd.io/bbolt", "golang.org/x/sys"}, strings.Fields(linked))
	})
	t.Run("the README shows real output", func(t *testing.T) {
		varying := regexp.MustCompile(`0x\w+|[\d.]+|-(tags|race)=\w+| +`)
		output := varying.ReplaceAllString(fails(t, "./tests -test.run TestSubmit"), "")
		for line := range strings.Lines(varying.ReplaceAllString(readme[2], "")) {
			require.Contains(t, output, line)
		}
	})
	t.Run("a bubble's failure is not hidden by a panic", func(t *testing.T) {
		output := fails(t, "./tests -test.run InABubble")
		require.Regexp(t, `(?s)FAIL: TestFailureInABubble.*the failure that matters.*FAIL: TestLeakInABubble.*is a client still open`, output)
		require.NotContains(t, output, "panic")
	})
	t.Run("a crash leaves a line that repeats it", func(t *testing.T) {
		file := regexp.MustCompile(`crashes, (\S+) has`).FindStringSubmatch(fails(t, "./tests -test.run PanicElsewhere"))
		line := contentOf(t, file[1])
		require.Contains(t, line, "ZKTEST_REPLAY=expiry::create:/a:1 go test")
		require.Contains(t, fails(t, line), "panic: on another goroutine")
	})
}
