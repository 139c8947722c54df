package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
)

func standIn(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(procs.StandIn(t), args...)
	cmd.Env = procs.Command(t).Env
	return cmd
}

func TestStandInRunsADaemon(t *testing.T) {
	t.Parallel()
	m := procs.New(t, procs.Options{}).Members[0]
	script := func(action string) *exec.Cmd { return standIn(t, "--config", filepath.Dir(m.ConfigPath), action) }
	t.Cleanup(func() { procs.Run(t, script("stop")) })

	// A stale pid file names some other process, which must be left alone.
	require.NoError(t, os.WriteFile(filepath.Join(m.DataDir, "zookeeper_server.pid"), fmt.Append(nil, os.Getpid()), 0o600))
	require.Contains(t, procs.Run(t, script("stop")), "no zookeeper to stop")

	require.Contains(t, procs.Run(t, script("start")), "STARTED")
	create(t, m.Connect(), "/a", 0)
	require.Contains(t, procs.Run(t, script("status")), "Mode: standalone")
	require.Contains(t, refused(t, script("start")), "already running")
	require.Regexp(t, "STOPPED\n.*STARTED", procs.Run(t, script("restart")))
	requireNodes(t, m.Connect(), "/a")
	require.Contains(t, procs.Run(t, script("stop")), "STOPPED")
	require.Contains(t, refused(t, script("status")), "not running")
}

func TestStandInReportsAFailedStart(t *testing.T) {
	t.Parallel()
	m := procs.Start(t, procs.Options{}).Members[0]
	require.Regexp(t, "(?s)FAILED TO START.*zkd: ", refused(t, standIn(t, "start", m.ConfigPath)))
	require.Contains(t, refused(t, standIn(t, "frobnicate")), "usage")
}

func TestStandInBecomesZkdInTheForeground(t *testing.T) {
	t.Parallel()
	m := procs.New(t, procs.Options{}).Members[0]
	dir := filepath.Dir(m.ConfigPath)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "java.env"), []byte(`SERVER_JVMFLAGS="$UNSET -Dzookeeper.forceSync=no"`), 0o600))
	p := procs.Launch(t, "zkServer.sh", standIn(t, "--config", dir, "start-foreground", "zoo.cfg"))
	p.WaitOutput("gives up durability")
	create(t, m.Connect(), "/a", 0)
	p.Signal(syscall.SIGTERM)
	require.NoError(t, p.Wait(), "a shell in between would die of the signal")
}
