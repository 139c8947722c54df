//go:build compat

package upgrade_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
)

// The leader's turn decides which releases meet in the election that replaces it.
func TestRollingUpgrade(t *testing.T) {
	for _, c := range []struct {
		setup
		leadersTurn int
	}{
		{setup{voters: 3}, 2},
		{setup{voters: 3, logDir: true}, 1},
		{setup{voters: 3, reconfig: true}, 0},
		{setup{voters: 3, logDir: true, reconfig: true}, 2},
	} {
		t.Run(fmt.Sprintf("dataLogDir %v, reconfig %v, %d before the leader", c.logDir, c.reconfig, c.leadersTurn), func(t *testing.T) {
			t.Parallel()
			e := startReleased(t, c.setup)
			leader, followers := e.roles()
			for _, m := range slices.Insert(followers, c.leadersTurn, leader) {
				e.takeDown(m)
				require.NotEqual(t, "SNAP", e.bringUp(m, current), "it must keep its history")
				require.NotContains(t, m.Process().Output(), "quarantine")
			}
			for _, m := range e.Members {
				m.Kill()
				e.requireServed()
				e.bringUp(m, current)
			}
			e.finish(e.Members)
		})
	}
}

// Whenever one follower is down, each write needs the other's acknowledgement.
func TestOldLeaderWithNewFollowers(t *testing.T) {
	t.Parallel()
	e := startReleased(t, setup{voters: 3, logDir: true})
	leader, followers := e.roles()
	a, b := followers[0], followers[1]

	e.takeDown(a)
	require.Equal(t, "DIFF", e.bringUp(a, current))
	e.takeDown(b)
	e.outrun()
	require.Equal(t, "SNAP", e.bringUp(b, current))
	e.takeDown(a)
	e.rejoinEmpty(a, current)
	e.takeDown(b)
	require.Equal(t, "DIFF", e.bringUp(b, current))

	require.NotContains(t, leader.Process().Output(), "no longer leading")
	e.finish(e.Members)
}

func TestNewLeaderWithAnOldFollower(t *testing.T) {
	t.Parallel()
	e := startReleased(t, setup{voters: 3, reconfig: true})
	old, upgraded := e.roles()
	for _, m := range upgraded {
		e.takeDown(m)
		e.bringUp(m, current)
	}
	e.takeDown(old)
	e.bringUp(old, first(t))
	leader := e.Leader()
	other := upgraded[1-slices.Index(upgraded, leader)]

	e.takeDown(old)
	require.Equal(t, "DIFF", e.bringUp(old, first(t)))
	e.takeDown(old)
	e.outrun()
	require.Equal(t, "SNAP", e.bringUp(old, first(t)))
	e.takeDown(other)
	e.bringUp(other, current)

	require.Same(t, leader, e.Leader())
	e.finish(e.Members)
}

func TestGoingBack(t *testing.T) {
	t.Parallel()
	e := startReleased(t, setup{voters: 3, logDir: true})
	for _, m := range e.Members {
		e.takeDown(m)
		e.bringUp(m, current)
	}
	e.outrun()
	for _, m := range e.Members {
		e.takeDown(m)
		requireRefusedAsNewer(t, m)
		e.rejoinEmpty(m, first(t))
	}
	e.finish(e.Members)
}

func requireRefusedAsNewer(t *testing.T, m *procs.Member) {
	t.Helper()
	contents := func() map[string][sha256.Size]byte {
		sums := map[string][sha256.Size]byte{}
		for _, file := range files(t, m) {
			data, err := os.ReadFile(file)
			require.NoError(t, err)
			sums[file] = sha256.Sum256(data)
		}
		return sums
	}
	before := contents()
	m.Wrap = first(t)
	m.Start()
	m.Process().WaitOutput("written by a newer zkd")
	require.EqualError(t, m.WaitExit(), "exit status 1")
	require.Equal(t, before, contents())
}

func TestStandaloneFolderOfTheFirstRelease(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			e := startReleased(t, setup{voters: 1, logDir: signal == syscall.SIGKILL})
			m := e.Members[0]
			require.Equal(t, signal == syscall.SIGKILL, m.Stop(signal) != nil)
			m.Wrap = current
			e.Start()
			e.finish(e.Members)
			m.Kill()
			requireRefusedAsNewer(t, m)
		})
	}
}

func TestFoldersThatTheFirstReleaseRestored(t *testing.T) {
	t.Parallel()
	source, saved := startReleased(t, setup{voters: 1}), filepath.Join(t.TempDir(), "saved")
	source.stop()
	procs.Run(t, first(t)(procs.Command(t, "backup", "--from", source.Members[0].DataDir, "--to", saved)))

	for _, voters := range []int{1, 3} {
		restored := procs.New(t, procs.Options{Voters: voters})
		for _, m := range restored.Members {
			m.Configure("dataLogDir=" + logDir(m))
			procs.Run(t, first(t)(procs.Command(t, "restore", "--from", saved, "--to", m.DataDir, "--to-log-dir", logDir(m))))
		}
		restored.Start()
		source.requireWritesOn(restored.Members)
	}
}

// The first release's files do not say whose they are, so none can be refused for it.
func TestFirstReleasesFoldersTakeAnyID(t *testing.T) {
	t.Parallel()
	e := startReleased(t, setup{voters: 3})
	e.stop()
	e.Kill()
	for i, m := range e.Members {
		dir := e.Members[(i+1)%len(e.Members)].DataDir
		require.NoError(t, os.WriteFile(filepath.Join(dir, "myid"), fmt.Appendln(nil, m.ID), 0o600))
		m.Configure("dataDir=" + dir)
		m.Wrap = current
	}
	e.Start()
	e.requireWritesOn(e.Members)
}
