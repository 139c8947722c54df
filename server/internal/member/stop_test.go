package member_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server/internal/replica"
	"github.com/zkd/zkd/server/internal/tree"
)

// A later leader may drop the tail, and a member refuses to cut what it has marked committed.
func TestACleanStopLeavesItsTailUncommitted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		members := startEnsemble(t, 2)
		leader := members[0]
		leader.create("/committed", 1)
		members[1].Pause()
		leader.create("/tail", 1)
		before := leader.State().Quorum
		require.Equal(t, before.Committed+1, before.Last)

		require.NoError(t, leader.Close())
		found := leader.stored()
		require.Equal(t, before.Last, found.Last())
		require.Equal(t, before.Committed, found.Marker, "the marker is not the commit point")
	})
}

// holdSnapshot starts a snapshot and holds it at its first sync, with most of
// the tree still to come. That sync ends with what is sent on the channel.
func holdSnapshot(m running) chan<- error {
	for i := range 8 {
		m.create(fmt.Sprint("/", i), 1<<20)
	}
	outcome, held := make(chan error), false
	m.disk.SetHook(func(op vfs.Op, path string) error {
		if op != vfs.OpSync || !strings.Contains(path, "snapshot.") || held {
			return nil
		}
		held = true
		return <-outcome
	})
	m.Do(func(r *replica.Replica) { r.RequestCheckpoint() })
	synctest.Wait()
	return outcome
}

func beginToClose(m running) {
	go func() { _ = m.Close() }() // a second Close gives the same error
	synctest.Wait()
}

func TestAStopDropsAHalfWrittenSnapshot(t *testing.T) {
	for _, stop := range []func(running){beginToClose, running.Kill} {
		synctest.Test(t, func(t *testing.T) {
			m := startEnsemble(t, 1)[0]
			sync := holdSnapshot(m)
			last := m.State().Quorum.Last
			stop(m)
			sync <- nil
			require.NoError(t, m.Close())

			require.NotContains(t, fmt.Sprint(m.disk.Files()), "snapshot.", "a part of the tree is left as a snapshot")
			found := m.stored()
			require.Equal(t, last, found.Last())
		})
	}
}

func TestAFailedSnapshotEndsTheMember(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := startEnsemble(t, 1)[0]
		holdSnapshot(m) <- syscall.EIO
		require.True(t, m.hasEnded(), "the member goes on with a failing disk")
		require.ErrorIs(t, m.Err(), syscall.EIO)
	})
}

func TestADiskErrorDuringACleanStopIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := startEnsemble(t, 1)[0]
		sync := holdSnapshot(m)
		beginToClose(m)
		sync <- syscall.EIO
		require.ErrorIs(t, m.Close(), syscall.EIO, "the stop passes for a clean one")
	})
}

// A member that only froze would keep its ports and its folder, and no supervisor would notice.
func TestAFailedReplicaEndsTheMember(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		members := startEnsemble(t, 3)
		leader, follower := members[0], members[1]
		leader.create("/a", 1)
		var err error
		follower.Do(func(r *replica.Replica) {
			stray := tree.Txn{Op: wire.OpDelete, Changes: []tree.Change{{Op: wire.OpDelete, Path: "/a"}}}
			err = r.Tree().Apply(r.Status().Quorum.Last, &stray, &tree.Outcome{})
		})
		require.NoError(t, err)

		time.Sleep(time.Minute) // for the leader to send its digest
		require.True(t, follower.hasEnded(), "the member outlives its failure")
		require.ErrorContains(t, follower.Err(), "digest")
		require.True(t, leader.State().Serving)
	})
}
