package sim

import (
	"strings"
	"testing"

	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/quorum"
)

// These concern truncation and snapshots.

func (s *story) failNextWrite(m *member) {
	m.diskFault, m.onDiskOp = true, func(vfs.Op, string) error { return errInjected }
}

func (s *story) takeCheckpoint(m *member) {
	z := m.replica.RequestCheckpoint()
	m.settle()
	s.await("a checkpoint", func() bool { return m.status.Checkpoint >= z })
}

func TestZK2845_AnOldLeaderReportsItsLogNotItsTree(t *testing.T) {
	tell(t, func(s *story) {
		s.orphan("/p")
		s.net.partition(s.L)
		s.start(s.A, s.B)
		s.await("a new leader", func() bool { return s.leader() != nil })
		s.net.heal()
		s.settle()
		s.Equal(quorum.SyncTrunc, s.L.lastSync().Kind)

		s.restart(s.L)
		s.nobodyHas("/p")
	})
}

func TestZK1154_AnOrphanInsideTheLeadersRangeIsCut(t *testing.T) {
	tell(t, func(s *story) {
		s.orphan("/orphan")
		orphan := s.L.view.Last()
		s.outvote("/later")
		s.start(s.L)
		s.nobodyHas("/orphan")
		s.everyoneHas("/later")
		s.Equal(quorum.SyncTrunc, s.L.lastSync().Kind)
		s.Equal(orphan-1, s.L.lastSync().From)
	})
}

func TestZK1156_1489_CutThenAppendThenReopen(t *testing.T) {
	tell(t, func(s *story) {
		s.write(s.L, "/before")
		s.orphan("/orphan")
		s.outvote("/in-the-diff")
		s.start(s.L)
		s.write(s.L, "/after")

		s.stop(s.L, s.A, s.B)
		s.elect(s.L, s.A) // so that what follows comes from L's own log
		s.nobodyHas("/orphan")
		for _, path := range []string{"/before", "/in-the-diff", "/after"} {
			s.everyoneHas(path)
		}
	})
}

func TestZK5094_AfterACutTheTreeWaitsForTheLog(t *testing.T) {
	tell(t, func(s *story) {
		s.orphan("/orphan")
		s.outvote("/later")
		leader := s.leader()
		s.net.lane(leader, s.L).holds = is[zab.NewLeader]
		s.start(s.L)
		s.moment()
		s.False(s.has(s.L, "/later"), "the diff has arrived, but is not logged")

		s.net.lane(leader, s.L).cut(0)
		s.net.sever(leader, s.L, leader, s.L)
		s.net.heal()
		s.settle()
		s.Equal(quorum.SyncDiff, s.L.lastSync().Kind, "the cut was durable")
		s.restart(s.L)
		s.everyoneHas("/later")
	})
}

func TestZK3701_AFailedTruncationStopsTheMember(t *testing.T) {
	tell(t, func(s *story) {
		s.orphan("/orphan")
		s.outvote("/later")
		s.start(s.L)
		s.at(s.L, quorum.EpochAccepted, func() { s.failNextWrite(s.L) })
		s.await("L to stop", func() bool { return !s.L.up() })

		s.start(s.L)
		s.nobodyHas("/orphan")
	})
}

func TestZK3104_ASnapIsExactWhileWritesGoOn(t *testing.T) {
	tell(t, func(s *story) {
		s.stop(s.A)
		s.outrun(s.L)
		atTheSnap, _ := s.L.replica.Tree().Get("/far")
		lane := s.net.lane(s.L, s.A)
		lane.holds = func(body zab.Body) bool { return body == nil } // the blocks, still unread
		s.start(s.A)
		s.runFor(3 * tick)
		s.answer(s.clientOf(s.L).set("/far"))

		s.net.heal()
		s.at(s.A, quorum.DiffApplied, func() {
			received, _ := s.A.replica.Tree().Get("/far")
			s.Equal(atTheSnap.Stat, received.Stat)
			s.A.cutPower()
		})
		s.restart(s.A)
		latest, _ := s.A.replica.Tree().Get("/far")
		s.Equal(atTheSnap.Stat.Version+1, latest.Stat.Version)
	}, shortWindow)
}

func TestZK3642_ASnapOutlivesTheLeaderThatSentIt(t *testing.T) {
	tell(t, func(s *story) {
		s.stop(s.A)
		s.outrun(s.L)
		s.net.lane(s.L, s.A).holds = is[zab.NewLeader]
		s.start(s.A)
		s.at(s.A, quorum.SnapshotInstalled, func() {
			s.net.lane(s.L, s.A).cut(0)
			s.stop(s.L)
		})
		s.settle()
		s.Equal(quorum.SyncDiff, s.A.lastSync().Kind)

		s.stop(s.A, s.B)
		s.start(s.A)
		s.True(s.has(s.A, "/far"), "from its own disk")
	}, shortWindow)
}

func TestZK2872_AReceivedSnapshotSurvivesAPowerCut(t *testing.T) {
	tell(t, func(s *story) {
		s.stop(s.A)
		s.outrun(s.L)
		s.start(s.A)
		s.write(s.A, "/logged-behind-it")
		s.Equal(quorum.SyncSnap, s.A.lastSync().Kind)

		s.stop(s.L, s.A, s.B)
		s.elect(s.A, s.B)
		s.everyoneHas("/far")
		s.everyoneHas("/logged-behind-it")
	}, shortWindow)
}

func TestZK1653_2354_4269_ASnapshotAheadOfTheEpochIsLegal(t *testing.T) {
	tell(t, func(s *story) {
		s.stop(s.A)
		s.restart(s.L, s.B)
		s.outrun(s.leader())
		s.start(s.A)
		s.at(s.A, quorum.SnapshotInstalled, s.A.cutPower)
		s.Greater(s.A.view.Snapshot.Epoch(), s.epochOf(s.A))

		s.start(s.A)
		s.True(s.A.intact())
		s.everyoneHas("/far")
	}, shortWindow)
}

func TestZK1549_1558_AnUnchosenTailIsNeverSnapshotted(t *testing.T) {
	tell(t, func(s *story) {
		s.orphan("/orphan")
		s.net.lane(s.L, s.B).holds = is[zab.Diff] // B promises, but never completes the quorum
		s.start(s.A, s.B)
		s.at(s.A, quorum.NewLeaderAcked, func() {})
		s.True(s.has(s.A, "/orphan"))
		s.takeCheckpoint(s.L)
		s.A.replica.RequestCheckpoint()
		s.moment()

		s.net.lane(s.L, s.B).cut(0)
		s.stop(s.L)
		s.await("A's checkpoint", func() bool { return s.A.status.Checkpoint > 0 })
		s.False(s.has(s.A, "/orphan"))
		s.stop(s.A)
		s.net.heal()
		s.start(s.C, s.D)
		s.write(s.B, "/later")

		s.start(s.L, s.A)
		s.settle()
		s.restart(s.L, s.A)
		s.nobodyHas("/orphan")
	}, fiveVoters)
}

func TestZK2325_3231_WithoutAGoodSnapshotNoPartialTreeIsServed(t *testing.T) {
	tell(t, func(s *story) {
		for _, path := range []string{"/1", "/2", "/3", "/4"} {
			s.write(s.A, path, path+"/a", path+"/b", path+"/c", path+"/d", path+"/e")
			s.takeCheckpoint(s.A)
		}
		s.stop(s.L)
		s.A.stopCleanly()
		s.check.damaging(s.A)
		s.A.harm("snapshot.", true, s.flip)
		s.start(s.A)
		s.moment()
		s.Equal(zab.Quarantined, s.A.view.Epochs.Standing)
		s.Nil(s.leader())

		s.start(s.L)
		s.everyoneHas("/1/a")
	})
}

func TestZK3127_3144_3145_ACheckpointIsOneInstant(t *testing.T) {
	tell(t, func(s *story) {
		c := s.clientOf(s.L)
		s.answer(c.create("/ephemeral", ephemeral))
		s.settle()

		// While A's checkpoint is open, a multi runs and the session ends.
		begun := false
		s.A.onDiskOp = func(_ vfs.Op, path string) error {
			begun = begun || strings.Contains(path, "snapshot")
			return nil
		}
		at := s.A.replica.RequestCheckpoint()
		s.A.settle()
		s.await("the checkpoint to begin", func() bool { return begun })
		s.A.checkpointHeld = true
		one, two := c.createRequest("/one", persistent), c.createRequest("/two", persistent)
		s.answer(c.call(wire.OpMulti, "/one", false, wire.MultiRequest{{Op: wire.OpCreate, Body: &one}, {Op: wire.OpCreate, Body: &two}}.Append(nil)))
		s.answer(c.call(wire.OpCloseSession, "", false, nil))
		s.settle()
		s.A.checkpointHeld = false
		s.await("the checkpoint to end", func() bool { return s.A.status.Checkpoint == at })

		s.restart(s.A)
		s.Equal(at, s.A.view.Snapshot)
		want, _ := s.L.replica.Tree().Get("/")
		got, _ := s.A.replica.Tree().Get("/")
		s.Equal(want.Stat, got.Stat)
		s.Empty(s.A.replica.Tree().Sessions())
	})
}
