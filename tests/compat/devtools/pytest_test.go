//go:build compat

// Package devtools checks zkd dev, status, cli and the metrics against outside
// programs: pytest, Chromium and Apache ZooKeeper.
package devtools

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
)

func TestPytestFixtureInTheDocs(t *testing.T) {
	t.Parallel()
	docs, err := os.ReadFile("../../../docs/dev.md")
	require.NoError(t, err)
	dir := t.TempDir()
	for _, block := range regexp.MustCompile("(?s)```python\n(# (\\w+\\.py)\n.*?)```").FindAllSubmatch(docs, -1) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, string(block[2])), block[1], 0o644))
	}
	procs.Require(t, "/usr/lib/python3/dist-packages/pytest", "python3-pytest")
	procs.Require(t, "/usr/lib/python3/dist-packages/kazoo", "python3-kazoo")
	cmd := exec.Command("/usr/bin/python3", "-m", "pytest")
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(procs.Binary(t)))
	require.Contains(t, procs.Run(t, cmd), " 2 passed")
}
