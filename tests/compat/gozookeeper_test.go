//go:build compat

package compat

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
)

// copyOfSuite returns a folder with go-zookeeper's source, in which one test waits for one more event. That test kills
// its server and writes at once, and so loses the write whenever its client has yet to notice.
func copyOfSuite(t *testing.T) string {
	const (
		file     = "dnshostprovider_test.go"
		kill     = "\tts.Servers[serverIndex].Srv.Stop()\n"
		drain    = "\tfor len(zk.eventChan) > 0 { <-zk.eventChan }\n"
		awaitEnd = "\tfor (<-zk.eventChan).State != StateDisconnected {}\n"
	)
	module, err := exec.Command("go", "list", "-f", "{{.Dir}}", "github.com/go-zookeeper/zk").Output()
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(strings.TrimSpace(string(module)))))
	source, err := os.ReadFile(filepath.Join(dir, file))
	require.NoError(t, err)
	require.Equal(t, 1, strings.Count(string(source), kill))
	require.NoError(t, os.WriteFile(filepath.Join(dir, file), []byte(strings.Replace(string(source), kill, drain+kill+awaitEnd, 1)), 0o600))
	return dir
}

// TestGoZookeepersOwnSuite starts its servers through zkServer.sh.
func TestGoZookeepersOwnSuite(t *testing.T) {
	if *againstApache {
		t.Skip("this test is about zkd's zkServer.sh")
	}
	t.Parallel()
	procs.HoldClosed(t, 32444) // the suite counts on finding nothing there
	cmd := exec.Command("go", "test", "-count=1", "-v", "-vet=off", "-timeout=6m", ".")
	cmd.Dir = copyOfSuite(t)
	cmd.Env = append(os.Environ(),
		"ZOOKEEPER_BIN_PATH="+filepath.Dir(procs.StandIn(t)),
		"ZK_VERSION=3.9.4",
		"JVMFLAGS=-Dzookeeper.clientPortAddress=127.0.0.1",
	)
	suite := procs.Launch(t, "the suite", cmd)
	<-suite.Done() // it has its own timeout
	output := suite.Output()
	for test := range strings.SplitSeq(output, "=== RUN") {
		if strings.Contains(test, "--- FAIL") || strings.Contains(test, "--- SKIP") {
			t.Error(test)
		}
	}
	require.NoError(t, suite.Wait())
	require.Contains(t, output, "--- PASS: TestIntegration_IncrementalReconfig")
	t.Logf("%d tests passed", strings.Count(output, "\n--- PASS"))
}
