//go:build durability

package durability

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
	"github.com/zkd/zkd/internal/wire"
)

const (
	small = 10
	large = 512 << 10
	// perSegment large writes fill a segment, and call for a snapshot.
	perSegment = 8
)

func inBothLayouts(t *testing.T, voters int, story func(*testing.T, *ensemble) []event) {
	for name, logsApart := range map[string]bool{"together": false, "apart": true} {
		t.Run(name, func(t *testing.T) {
			e := newEnsemble(t, voters, logsApart)
			expected := append(story(t, e), newSession, reply, cleanStop)
			if logsApart {
				expected = append(expected, newFolder)
			}
			e.check(expected...)
		})
	}
}

// fillSegment returns once each running member has stored one more snapshot.
func (c client) fillSegment() {
	t, before := c.e.t, c.e.newest
	for range perSegment + 1 {
		c.write(1, large)
	}
	for _, m := range c.e.members {
		procs.Until(t, "a snapshot", func() bool {
			snapshots := filesIn(t, m.DataDir, isSnapshot)
			return !m.Running() || len(snapshots) > 0 && int64(zxidInName(snapshots[len(snapshots)-1])) > before
		})
	}
}

// killAmidWrites is likely to leave a batch written and not synced, which the
// next start must make durable before it vouches for it.
func (e *ensemble) killAmidWrites(m *member) {
	c := e.connect(m)
	c.Send(slices.Repeat([]wire.Part{setRoot(small)}, 2000)...)
	require.True(e.t, c.acknowledged())
	m.Kill()
}

func TestFirstStart(t *testing.T) {
	inBothLayouts(t, 1, func(_ *testing.T, e *ensemble) []event {
		e.Start()
		e.connect(e.members[0]).write(3, small)
		return nil
	})
}

func TestStandalone(t *testing.T) {
	inBothLayouts(t, 1, func(t *testing.T, e *ensemble) []event {
		m := e.members[0]
		e.Start()
		c := e.connect(m)
		c.write(20, small)
		first := filesIn(t, m.logDir, isSegment)[0]
		for range 4 { // one more than the snapshots that are kept
			c.fillSegment()
		}
		procs.Until(t, "a purge", func() bool { return filesIn(t, m.logDir, isSegment)[0] != first })

		e.killAmidWrites(m)
		e.Start()
		e.connect(m).write(3, small)
		e.stop()
		e.Start()
		e.connect(m).write(3, small)
		return []event{seal, newSnapshot, purge}
	})
}

func TestThreeMembers(t *testing.T) {
	inBothLayouts(t, 3, func(t *testing.T, e *ensemble) []event {
		e.Start()
		for _, m := range e.members {
			e.connect(m).write(10, small)
		}

		// With one away, a reply needs the disks of both the others.
		away := e.follower()
		require.NoError(t, away.Stop(syscall.SIGTERM))
		e.connect(e.leader()).write(10, small)
		e.connect(e.follower()).write(10, small)
		e.Start() // a DIFF

		e.killAmidWrites(e.leader())
		e.connect(e.leader()).write(3, small)
		e.Start()

		// After a start, a leader can send no DIFF from before its snapshot.
		away = e.follower()
		away.Kill()
		e.connect(e.leader()).fillSegment()
		e.stop()
		for _, m := range e.members {
			if m != away {
				m.Start()
			}
		}
		e.WaitServing()
		e.Start() // a SNAP
		e.connect(away).write(3, small)
		return []event{leaderInfo, ackEpoch, newLeader, ackNewLeader, ack, commit, diffSync, snapSync, seal, newSnapshot, purge}
	})
}

func TestAnInterruptedSyncIsMadeAgain(t *testing.T) {
	e := newEnsemble(t, 1, false)
	e.members[0].tamper = []string{"--inject=fsync,fdatasync:error=EINTR:when=1+2"}
	e.Start()
	c := e.connect(e.members[0])
	for range 20 {
		c.write(1, small)
	}
	e.check(interrupted, reply)
}

// The second start finds a folder whose name is only in the cache.
func TestAStartThatDiedWhileItMadeAFolder(t *testing.T) {
	e := newEnsemble(t, 1, true)
	m := e.members[0]
	m.tamper = []string{"--inject=fsync:error=EINTR"} // its first sync of a folder never ends
	m.Start()
	procs.Until(t, "a new folder", func() bool {
		_, err := os.Stat(filepath.Dir(m.logDir))
		return err == nil
	})
	m.Kill()

	m.tamper = nil
	e.Start()
	e.connect(m).write(1, small)
	e.check(newFolder, reply)
}

func TestALargeFileIsFreedOnlyOnceItsNameIsGone(t *testing.T) {
	e := newEnsemble(t, 1, false)
	leftover := filepath.Join(e.members[0].DataDir, "snapshot.0000000100000001.tmp")
	require.NoError(t, os.WriteFile(leftover, make([]byte, 9<<20), 0o600))
	e.Start()
	e.check(shrink)
}
