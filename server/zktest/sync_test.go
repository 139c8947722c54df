package zktest_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/server/zktest"
)

// ZOOKEEPER-3023: Apache's follower acknowledges NEWLEADER with the diff still
// queued, so its tree and log hold the diff only sometimes.
func TestTheDiffIsAppliedAndDurableWhenNewLeaderIsAcked(t *testing.T) {
	e := zktest.Start(t, zktest.Members(3))
	e.Stop(3)
	diff := zktest.Tree{"/a": "1", "/b": "2"}
	e.Seed(diff)

	acked := e.HoldAt(3, zktest.NewLeaderAcked)
	e.Restart(3)
	e.Await(acked)

	require.Equal(t, diff, e.DumpMember(3), "its tree")
	require.Equal(t, diff, e.Disk(3).Tree, "its fsynced log")
}

// ZOOKEEPER-4643: Apache's follower stores the new epoch before the diff. If it
// crashes in between, it later wins on that epoch and truncates committed writes.
func TestACrashAfterStoringTheEpochLosesNothing(t *testing.T) {
	e := zktest.Start(t, zktest.Members(3))
	e.Stop(3)
	committed := zktest.Tree{"/a": "1"}
	e.Seed(committed) // on 1 and 2
	e.Stop(2)

	stored := e.HoldAt(3, zktest.EpochStored)
	e.Restart(3) // 1 leads a new epoch
	e.Await(stored)
	e.PowerCut(1, 3)

	e.Restart(2, 3)
	require.Equal(t, 3, e.Leader(), "it has the later epoch")
	require.Equal(t, committed, e.Dump())
}

// ZOOKEEPER-4646: Apache's leader serves a write on the strength of an ACK
// whose sender has not yet stored it. When both crash, the write is gone.
func TestAWriteServedAfterASyncOutlivesBothItsHolders(t *testing.T) {
	e := zktest.Start(t, zktest.Members(3))
	e.Elect(1)
	e.Stop(3)
	client := open(t, e, 1)
	e.Settle()
	fsync := e.HoldFsync(2)
	client.Send(wiretest.Mkdir("/a"))
	e.AwaitStatus(1, func(s zktest.Status) bool { return s.Logged > s.Committed })
	e.PowerCut(2) // only 1 has the write
	e.Release(fsync)

	acked := e.HoldAt(3, zktest.NewLeaderAcked)
	e.Restart(3)
	e.Await(acked)
	e.AwaitStatus(1, func(s zktest.Status) bool { return s.Serving })
	require.Contains(t, e.DumpMember(1), "/a", "clients can read it now")

	e.PowerCut(1, 3)
	e.Restart(2, 3)
	require.Contains(t, e.Dump(), "/a")
}

func stepsOf(trace []zktest.Event, id int) (steps []zktest.Step) {
	for _, event := range trace {
		if event.Member == id && event.Step != "" {
			steps = append(steps, event.Step)
		}
	}
	return steps
}

// strand leaves a write in the log of leader 1 alone, and stops it.
func strand(t *testing.T, e *zktest.Ensemble, path string) {
	t.Helper()
	client := open(t, e, 1)
	e.Settle()
	e.Silence(1, 2)
	e.Silence(1, 3)
	before := e.Status(1).Logged
	client.Send(wiretest.Mkdir(path))
	e.AwaitStatus(1, func(s zktest.Status) bool { return s.Logged > before })
	e.Isolate(1)
	e.Crash(1)
	e.Heal()
}

func TestEachKindOfSync(t *testing.T) {
	tail := []zktest.Step{zktest.DiffWritten, zktest.LogSynced, zktest.EpochStored, zktest.DiffApplied, zktest.NewLeaderAcked, zktest.UpToDate}
	missed := zktest.Tree{"/a": "1", "/b": "2"}
	for name, c := range map[string]struct {
		window   int
		stranded bool
		missed   zktest.Tree
		kind     zktest.SyncKind
		txns     int
		first    []zktest.Step
	}{
		"empty DIFF":     {missed: zktest.Tree{}, kind: zktest.Diff},
		"DIFF":           {missed: missed, kind: zktest.Diff, txns: 2},
		"TRUNC and DIFF": {stranded: true, missed: missed, kind: zktest.Trunc, txns: 2, first: []zktest.Step{zktest.LogTruncated}},
		"SNAP":           {window: 1, missed: missed, kind: zktest.Snap, first: []zktest.Step{zktest.SnapshotInstalled}},
	} {
		t.Run(name, func(t *testing.T) {
			e := trio(t, zktest.DiffWindow(c.window))
			if c.stranded {
				strand(t, e, "/stranded")
				require.Contains(t, e.Disk(1).Tree, "/stranded")
			}
			e.Stop(1)
			e.Seed(c.missed)
			before := len(e.Trace())
			e.Restart(1)

			sync := e.LastSync(1)
			require.Equal(t, c.kind, sync.Kind)
			require.Equal(t, c.txns, sync.Txns)
			require.Equal(t, append(append([]zktest.Step{zktest.EpochAccepted}, c.first...), tail...), stepsOf(e.Trace()[before:], 1))
			require.Equal(t, c.missed, e.DumpMember(1))
			require.Equal(t, c.missed, e.Disk(1).Tree)
		})
	}
}

func TestNoAckLeavesBeforeTheFsync(t *testing.T) {
	bubble(t, func(t *testing.T) {
		e := trio(t, zktest.InMemoryNetwork())
		e.Stop(3)
		diff := zktest.Tree{"/a": "1", "/b": "2"}
		e.Seed(diff)
		e.Stop(2)

		before := len(e.Trace())
		fsync, acked := e.HoldFsync(3), e.HoldAt(3, zktest.NewLeaderAcked)
		e.Restart(3)
		e.Await(fsync)
		idle()
		require.Equal(t, []zktest.Step{zktest.EpochAccepted, zktest.DiffWritten}, stepsOf(e.Trace()[before:], 3))
		require.False(t, e.Status(1).Serving, "member 3 completes its quorum")
		require.Empty(t, e.Disk(3).Tree)

		e.Release(fsync)
		e.Await(acked)
		e.PowerCut(3)
		require.Equal(t, diff, e.Disk(3).Tree)
	})
}

func TestAPowerCutAtAnyStepLosesNothing(t *testing.T) {
	committed := zktest.Tree{"/a": "1", "/b": "2"}
	for _, step := range []zktest.Step{
		zktest.EpochAccepted, zktest.LogTruncated, zktest.SnapshotInstalled, zktest.DiffWritten, zktest.LogSynced,
		zktest.EpochStored, zktest.DiffApplied, zktest.NewLeaderAcked, zktest.UpToDate,
	} {
		t.Run(string(step), func(t *testing.T) {
			window := 0
			if step == zktest.SnapshotInstalled {
				window = 1
			}
			e := trio(t, zktest.DiffWindow(window))
			strand(t, e, "/stranded")
			e.Seed(committed)
			e.Stop(2)
			held := e.HoldAt(1, step)
			e.Restart(1)
			e.Await(held)
			require.True(t, e.Status(1).Paused)
			e.PowerCut(1, 3)

			e.Restart(1, 2)
			require.Equal(t, committed, e.DumpMember(1))
			require.Equal(t, committed, e.DumpMember(2))
		})
	}
}

func TestAHeldMemberShowsItsProgress(t *testing.T) {
	e := trio(t)
	e.Stop(1)
	diff, none := zktest.Tree{"/a": "1"}, zktest.Tree{}
	e.Seed(diff)
	old, current := e.Disk(1).CurrentEpoch, e.Status(2).Epoch
	stages := []struct {
		hold      *zktest.Fault
		epoch     uint32
		log, tree zktest.Tree
	}{
		{e.HoldAt(1, zktest.EpochAccepted), old, none, none},
		{e.HoldAt(1, zktest.DiffWritten), old, none, none},
		{e.HoldAt(1, zktest.LogSynced), old, diff, none},
		{e.HoldAt(1, zktest.EpochStored), current, diff, none},
		{e.HoldAt(1, zktest.DiffApplied), current, diff, diff},
	}
	e.Restart(1)
	for _, stage := range stages {
		e.Await(stage.hold)
		disk := e.Disk(1)
		require.Equal(t, []uint32{current, stage.epoch}, []uint32{disk.AcceptedEpoch, disk.CurrentEpoch}, stage.hold)
		require.Equal(t, stage.log, disk.Tree, stage.hold)
		require.Equal(t, stage.tree, e.DumpMember(1), stage.hold)
		require.Contains(t, e.Command(1, "srvr"), "not currently serving")
		e.Release(stage.hold)
	}
	require.True(t, e.Status(1).Serving)
	log := e.Disk(1).Log
	require.Equal(t, zktest.Txn{Zxid: e.Status(1).Applied, Op: zktest.OpCreate, Paths: []string{"/a"}}, log[len(log)-1])
}
