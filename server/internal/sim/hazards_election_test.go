package sim

import (
	"slices"
	"testing"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/quorum"
)

// These concern elections, epochs and sessions.

func TestZK1291_1343_2307_AnEpochIsStoredBeforeItIsOffered(t *testing.T) {
	tell(t, func(s *story) {
		first := s.epochOf(s.L)
		s.stop(s.L, s.A, s.B)
		s.start(s.L)
		s.L.holdDisk()
		said := s.overhear(s.L)
		s.elect(s.L, s.A)
		s.moment()
		s.False(slices.ContainsFunc(*said, is[zab.LeaderInfo]))
		s.Equal(first, s.L.status.Quorum.Epochs.Accepted, "memory follows the disk")

		s.failNextWrite(s.L)
		s.L.releaseDisk()
		s.await("L to stop", func() bool { return !s.L.up() })
		s.restart(s.L)
		s.Greater(s.epochOf(s.leader()), first)
	})
}

func TestZK261_AWipedVoterCannotHelpElectAnEmptierLeader(t *testing.T) {
	tell(t, func(s *story) {
		s.stop(s.B)
		s.write(s.L, "/p")
		s.stop(s.L)
		s.A.wipe()
		s.start(s.A, s.B)
		s.runFor(3 * syncTicks * tick)
		s.Nil(s.leader())
		s.True(slices.ContainsFunc(s.B.reports, func(r quorum.Report) bool { return r.Event == quorum.QuorumQuarantined }))

		s.start(s.L)
		s.everyoneHas("/p")
	})
}

func TestZK2959_AnObserverDoesNotCountInDiscovery(t *testing.T) {
	tell(t, func(s *story) {
		observer := s.C
		s.stop(s.B, observer)
		s.write(s.L, "/p")
		s.stop(s.L, s.A)
		s.start(s.B, observer)
		s.runFor(3 * syncTicks * tick)
		s.Equal(zab.Looking, s.B.status.Quorum.Role)

		s.start(s.A)
		s.everyoneHas("/p")
	}, func(s *shape) { s.observers = 1 })
}

func TestZK1419_1514_3109_ElectionsSettleWithoutATimeout(t *testing.T) {
	tell(t, func(s *story) {
		// The three lowest ids move on an epoch, with no writes to show for it.
		low, high := s.members[:3], s.members[3:]
		s.stop(high...)
		s.restart(low...)
		s.stop(low...)

		// The only one of them that returns must beat the higher ids.
		s.start(low[0], high[0], high[1])
		s.await("a tally", func() bool { return low[0].status.Quorum.Role == zab.Leading })
		s.stop(high[0]) // a voter defects
		s.start(low[1])
		began := s.now
		s.settle()
		s.Contains(low, s.leader())
		s.Less(s.now-began, silenceTicks*tick)
	}, fiveVoters)
}

func TestZK1277_TheLeaderStepsDownBeforeTheCounterWraps(t *testing.T) {
	for _, voters := range []int{1, 3} {
		tell(t, func(s *story) {
			first := s.epochOf(s.L)
			s.write(s.L, "/3", "/4", "/5") // behind the membership and the session
			s.await("a new epoch", func() bool { return s.leader() != nil && s.epochOf(s.leader()) > first })
			next := s.clientOf(s.L).create("/next", persistent)
			s.answer(next)
			s.Equal(zab.MakeZxid(s.epochOf(s.L), 1), next.zxid)
			s.everyoneHas("/5")
		}, func(s *shape) { s.voters, s.maxCounter = voters, 5 })
	}
}

func TestZK1675_2136_ADeposedLeaderCannotAnswerSync(t *testing.T) {
	tell(t, func(s *story) {
		stale := s.clientOf(s.L)
		s.settle()
		s.net.partition(s.L)
		for _, m := range []*member{s.A, s.B} {
			s.net.hangUp(m, s.L)
			m.settle()
		}
		s.write(s.A, "/w")
		s.True(s.L.leads(), "it has not noticed")

		sync := stale.sync()
		s.await("L to notice", func() bool { return stale.conn == nil })
		s.False(sync.done)
	})
}

func TestZK1208_1496_ClosingIsFinalFromTheProposalOn(t *testing.T) {
	tell(t, func(s *story) {
		c := s.clientOf(s.A)
		session := c.session
		s.settle()
		s.A.holdDisk()
		s.B.holdDisk()
		c.create("/before-the-close", ephemeral)
		s.runFor(2 * tick)
		s.L.clockOffset += 2 * s.sessionTimeout
		s.await("the close to be proposed", func() bool {
			_, live := s.L.replica.Lease(session)
			return !live
		})
		late := c.create("/after-the-close", ephemeral)
		s.runFor(tick)
		s.A.releaseDisk()
		s.B.releaseDisk()

		s.nobodyHas("/before-the-close")
		s.nobodyHas("/after-the-close")
		s.False(late.done)
		s.attach(c, s.B)
		s.Equal(1, c.expired)
	})
}

func TestZK1367_ASessionLearnedBySyncExpires(t *testing.T) {
	tell(t, func(s *story) {
		s.stop(s.A)
		s.Equal(wire.OK, s.answer(s.clientOf(s.L).create("/ephemeral", ephemeral)))
		s.start(s.A)
		s.everyoneHas("/ephemeral")

		s.stop(s.L)
		s.elect(s.A, s.B)
		s.await("the session to expire", func() bool { return s.A.serves() && !s.has(s.A, "/ephemeral") })
		s.nobodyHas("/ephemeral")
	}, shortSessions)
}

func TestRequestsBehindACloseDoNotKeepASessionAlive(t *testing.T) {
	tell(t, func(s *story) {
		c := s.clientOf(s.L)
		s.Equal(wire.OK, s.answer(c.create("/ephemeral", ephemeral)))
		s.net.partition(s.L)
		c.sync() // keeps the close from being proposed
		c.call(wire.OpCloseSession, "", false, nil)
		s.runFor(4 * tick)
		c.ping()
		s.runFor(tick)
		c.lose()
		s.runFor(tick)
		s.net.heal()
		s.await("the session to expire", func() bool { return !s.has(s.L, "/ephemeral") })
		s.nobodyHas("/ephemeral")
	}, shortSessions)
}
