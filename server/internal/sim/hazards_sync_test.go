package sim

import (
	"slices"
	"testing"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/quorum"
)

// Each test is named after the ZOOKEEPER tickets whose schedule it follows.
// These concern the order of a follower's steps.

func TestZK2678_3911_AServedDiffSurvivesLosingLeaderAndFollower(t *testing.T) {
	tell(t, func(s *story) {
		s.orphan("/p")
		s.start(s.A)
		s.at(s.A, quorum.NewLeaderAcked, s.A.holdDisk) // nothing more reaches its disk
		s.await("L to serve", s.L.serves)
		s.True(s.has(s.L, "/p"))

		s.stop(s.L, s.A)
		s.start(s.A, s.B)
		s.everyoneHas("/p")
	})
}

func TestZK4646_TheAckWaitsForTheFsyncItself(t *testing.T) {
	tell(t, func(s *story) {
		s.orphan("/p")
		s.start(s.A)
		said := s.overhear(s.A)
		s.at(s.A, quorum.EpochAccepted, s.A.holdDisk)
		s.moment()
		s.False(slices.ContainsFunc(*said, is[zab.AckNewLeader]))
		s.False(s.L.serves())

		s.A.releaseDisk()
		s.at(s.A, quorum.NewLeaderAcked, s.A.cutPower)
		s.stop(s.L)
		s.start(s.A, s.B)
		s.everyoneHas("/p")
	})
}

func TestZK3023_LogAndTreeHoldTheDiffAtTheAck(t *testing.T) {
	tell(t, func(s *story) {
		s.stop(s.A)
		s.write(s.L, "/1", "/2", "/3")
		s.start(s.A)
		s.at(s.A, quorum.NewLeaderAcked, func() {
			s.Equal(s.L.view.Last(), s.A.view.Last())
			s.True(s.has(s.A, "/3"))
		})
	})
}

func TestZK4643_4785_AHalfSyncedFollowerCannotOutvoteTheData(t *testing.T) {
	for _, step := range []quorum.Step{quorum.EpochAccepted, quorum.DiffWritten, quorum.LogSynced, quorum.EpochStored} {
		t.Run(step.String(), func(t *testing.T) {
			tell(t, func(s *story) {
				s.stop(s.A)
				s.write(s.L, "/committed")
				s.stop(s.B)
				s.start(s.A) // L needs a new epoch, and B will not hear of it
				// After a torn write, A and B would rightly wait for L.
				s.at(s.A, step, s.A.cutPowerCleanly)

				s.stop(s.L)
				s.start(s.A, s.B)
				s.everyoneHas("/committed")
			})
		})
	}
}

func TestZK4394_AProposalOutstandingAtTheJoinCommits(t *testing.T) {
	tell(t, func(s *story) {
		c := s.clientOf(s.L)
		s.settle()
		s.stop(s.A)
		s.B.holdDisk()
		p := c.create("/p", persistent)
		s.runFor(tick)
		s.False(p.done)

		s.start(s.A)
		s.Equal(wire.OK, s.answer(p), "A's NEWLEADER ack counts for it")
		s.await("A to serve", s.A.serves)
		s.Equal(p.zxid, s.A.lastSync().To)
	})
}

func TestZK4685_NoProposalAckOvertakesTheNewLeaderAck(t *testing.T) {
	tell(t, func(s *story) {
		epoch := s.epochOf(s.L)
		s.stop(s.A)
		s.start(s.A)
		said := s.overhear(s.A)
		s.at(s.A, quorum.LogSynced, s.A.holdDisk)
		s.write(s.L, "/during-the-sync")
		s.A.releaseDisk()
		s.everyoneHas("/during-the-sync")

		s.Less(slices.IndexFunc(*said, is[zab.AckNewLeader]), slices.IndexFunc(*said, is[zab.Ack]))
		s.Equal(epoch, s.epochOf(s.leader()))
	})
}

func TestZK4712_4541_QueuedWritesDrainBeforeTheNextVote(t *testing.T) {
	tell(t, func(s *story) {
		c := s.clientOf(s.L)
		s.answer(c.create("/ephemeral", ephemeral))
		s.settle()
		s.A.holdDisk()
		s.answer(c.call(wire.OpCloseSession, "", false, nil))
		s.stop(s.L)
		s.moment()
		s.Equal(zab.Draining, s.A.status.Quorum.Role)
		s.Nil(s.leader())

		s.A.releaseDisk()
		s.nobodyHas("/ephemeral")
		s.Equal(s.B.view.Last(), s.A.view.Last())
	})
}

func TestZK4925_ADiffReceivedCanBePassedOn(t *testing.T) {
	tell(t, func(s *story) {
		s.stop(s.A, s.B)
		s.write(s.L, "/first")
		s.start(s.A)
		s.settle()
		s.Positive(s.A.lastSync().Entries)

		s.stop(s.L, s.C, s.D)
		s.elect(s.A, s.B, s.C)
		s.everyoneHas("/first")
		s.Equal(quorum.SyncDiff, s.B.lastSync().Kind)
	}, fiveVoters)
}

func TestZK2418_2846_NoDiffIsBuiltAcrossASnapshotsGap(t *testing.T) {
	tell(t, func(s *story) {
		s.stop(s.A, s.B)
		s.outrun(s.L)
		s.start(s.A)
		s.settle()
		s.Equal(quorum.SyncSnap, s.A.lastSync().Kind)

		// A's old log ended where B's does, but it says nothing of what came next.
		s.stop(s.L, s.A, s.C, s.D)
		s.elect(s.A, s.B, s.C)
		s.everyoneHas("/far")
		s.Equal(quorum.SyncSnap, s.B.lastSync().Kind)
	}, fiveVoters, shortWindow)
}

func TestZK2355_LastMovesOnlyWithTheData(t *testing.T) {
	tell(t, func(s *story) {
		c := s.clientOf(s.L)
		s.answer(c.create("/ephemeral", ephemeral))
		s.settle()
		s.stop(s.A)
		s.answer(c.call(wire.OpCloseSession, "", false, nil))

		before := s.A.view.Last()
		s.net.lane(s.L, s.A).holds = is[zab.Diff]
		s.start(s.A)
		s.moment()
		s.net.lane(s.L, s.A).cut(0)
		s.net.sever(s.L, s.A, s.L, s.A)
		s.Equal(before, s.A.status.Quorum.Last)

		s.net.heal()
		s.nobodyHas("/ephemeral")
		s.Equal(1, s.A.lastSync().Entries)
	})
}

func TestZK4882_NothingIsAppliedAheadOfTheLog(t *testing.T) {
	tell(t, func(s *story) {
		s.clientOf(s.L)
		s.settle()
		s.A.holdDisk()
		s.write(s.L, "/p")
		s.runFor(tick) // the COMMIT arrives
		s.False(s.has(s.A, "/p"))

		s.failNextWrite(s.A)
		s.A.releaseDisk()
		s.await("A to stop", func() bool { return !s.A.up() })
		s.start(s.A)
		s.everyoneHas("/p")
	})
}
