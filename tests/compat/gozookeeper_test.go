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

// TestGoZookeepersOwnSuite runs it unmodified from the module cache. It starts
// its servers through zkServer.sh.
func TestGoZookeepersOwnSuite(t *testing.T) {
	if *againstApache {
		t.Skip("this test is about zkd's zkServer.sh")
	}
	t.Parallel()
	procs.HoldClosed(t, 32444) // the suite counts on finding nothing there
	cmd := exec.Command("go", "test", "-count=1", "-v", "-vet=off", "-timeout=6m", "github.com/go-zookeeper/zk")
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
