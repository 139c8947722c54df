//go:build durability

package durability

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/zkd/zkd/internal/wire"
)

const firstSegment = "log.0000000000000000"

// doom returns a function after which the next sync of dir/name fails with EIO.
// A second try would succeed, as it does on ext4. Call doom before the member starts.
//
// strace cannot be told when to begin, but it can be held to one path. So it
// watches another name for the folder, which the function gives it, leaving a
// symbolic link behind in the same step. The trace then shows that path alone.
func (e *ensemble) doom(m *member, dir, name string) (arm func()) {
	failing := dir + ".failing"
	m.tamper = []string{"--inject=fsync,fdatasync:error=EIO:when=1", "--trace-path=" + filepath.Join(failing, name)}
	return func() {
		require.NoError(e.t, os.Symlink(failing, failing))
		require.NoError(e.t, unix.Renameat2(unix.AT_FDCWD, dir, unix.AT_FDCWD, failing, unix.RENAME_EXCHANGE))
	}
}

// requireStoppedByEIO also checks that the member left the path alone from then on.
func (e *ensemble) requireStoppedByEIO(m *member) {
	e.t.Helper()
	process := m.Process()
	require.Error(e.t, m.WaitExit())
	require.Contains(e.t, process.Output(), syscall.EIO.Error())
	calls := e.calls(m, m.traces[len(m.traces)-1])
	failure := slices.IndexFunc(calls, func(c call) bool { return c.errno == "EIO" })
	require.NotEqual(e.t, -1, failure, "no sync failed")
	for _, c := range calls[failure+1:] {
		require.False(e.t, c.isSync() || c.name == "pwrite64", "%s follows the failed sync", c.name)
	}
	m.tamper = nil
}

// requireRecovery starts all members on sound disks, and looks for the last acknowledged write.
func (e *ensemble) requireRecovery() {
	e.t.Helper()
	e.Start()
	r := e.connect(e.leader()).Expect(wire.OK, wire.Part{Op: wire.OpExists, Body: wire.ReadRequest{Path: "/"}})
	stat := wire.NewReader(r.Body)
	stat.Int64() // czxid
	require.GreaterOrEqual(e.t, stat.Int64(), e.newest, "an acknowledged write is lost")
}

// startQuorum starts no more members than a write needs, so that it needs each.
// Of two with the same history, the second leads.
func (e *ensemble) startQuorum() {
	e.t.Helper()
	quorum := e.members[:len(e.members)/2+1]
	for _, m := range quorum {
		m.Start()
	}
	e.WaitServing()
	require.Equal(e.t, len(quorum), e.leader().ID)
}

func TestEIOAtTheLog(t *testing.T) {
	for role, c := range map[string]struct{ voters, victim int }{"standalone": {1, 1}, "follower": {3, 1}, "leader": {3, 2}} {
		t.Run(role, func(t *testing.T) {
			e := newEnsemble(t, c.voters, false)
			victim := e.members[c.victim-1]
			arm := e.doom(victim, victim.logDir, firstSegment)
			e.startQuorum()
			client := e.connect(e.leader())
			client.write(3, small)

			arm()
			client.Send(setRoot(small))
			require.False(t, client.acknowledged(), "a write is acknowledged after its sync failed")
			e.requireStoppedByEIO(victim)
			e.requireRecovery()
		})
	}
}

func TestEIOAtTheEpochs(t *testing.T) {
	for role, id := range map[string]int{"follower": 1, "leader": 2} {
		for _, name := range []string{"epochs.a", "epochs.b"} {
			t.Run(role+"/"+name, func(t *testing.T) {
				e := newEnsemble(t, 3, false)
				victim, other := e.members[id-1], e.members[2-id]
				arm := e.doom(victim, victim.DataDir, name)
				e.startQuorum()
				e.connect(e.leader()).write(3, small)
				require.NoError(t, other.Stop(syscall.SIGTERM))

				arm()
				other.Start()
				e.requireStoppedByEIO(victim)
				require.NoError(t, other.Stop(syscall.SIGTERM))
				// These would be the other's answers to a LEADERINFO or an ACKEPOCH.
				seen := replay(3, e.calls(other, other.traces[1])).seen
				require.Zero(t, seen[ackEpoch]+seen[newLeader], "an epoch is promised after its sync failed")
				require.NotZero(t, seen[cleanStop], "the trace is incomplete")
				e.requireRecovery()
			})
		}
	}
}

func TestEIOAtTheFolderOfANewSegment(t *testing.T) {
	e := newEnsemble(t, 1, true)
	m := e.members[0]
	arm := e.doom(m, m.logDir, "")
	e.Start()
	client := e.connect(m)
	client.write(1, small)

	arm()
	for range 2 * perSegment {
		if client.Send(setRoot(large)); !client.acknowledged() {
			break
		}
	}
	segments := filesIn(t, m.logDir, isSegment)
	require.Greater(t, len(segments), 1)
	require.EqualValues(t, zxidInName(segments[1]), e.newest, "a write is acknowledged after its folder's sync failed")
	e.requireStoppedByEIO(m)
	e.requireRecovery()
}

func TestEIOAtTheFolderOfASnapshot(t *testing.T) {
	e := newEnsemble(t, 1, true)
	m := e.members[0]
	arm := e.doom(m, m.DataDir, "")
	e.Start()
	client := e.connect(m)

	arm()
	for range perSegment + 1 {
		if client.Send(setRoot(large)); !client.acknowledged() {
			break
		}
	}
	e.requireStoppedByEIO(m)
	require.NotEmpty(t, filesIn(t, m.DataDir, isSnapshot))
	e.requireRecovery()
}

// A log volume may be mounted on a folder of a read-only root, or of another user.
func TestAnEmptyFolderWhoseParentCannotBeSynced(t *testing.T) {
	for failure, serves := range map[string]bool{
		"openat:error=EACCES": true, "fsync:error=EROFS": true, "fsync:error=EINVAL": true, "fsync:error=EIO": false,
	} {
		t.Run(failure, func(t *testing.T) {
			e := newEnsemble(t, 1, true)
			m := e.members[0]
			require.NoError(t, os.MkdirAll(m.logDir, 0o700))
			m.tamper = []string{"--inject=" + failure, "--trace-path=" + filepath.Dir(m.logDir)}
			if m.Start(); !serves {
				e.requireStoppedByEIO(m)
				return
			}
			e.WaitServing()
			e.stop()
			require.True(t, slices.ContainsFunc(e.calls(m, m.traces...), func(c call) bool { return c.errno != "" }), "nothing failed")
		})
	}
}
