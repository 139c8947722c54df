package sim

import (
	"testing"
	"time"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/quorum"
	"github.com/zkd/zkd/server/internal/replica"
)

const storyGrace = 50 * tick

func withGrace(s *shape) { s.graces = graces{storyGrace, storyGrace} }
func dynamic(s *shape)   { s.dynamic = true }

// cutOff breaks the links of a member, with all that is on its way, and lets it make no other.
func (s *story) cutOff(m *member) {
	s.net.partition(m)
	for _, peer := range s.members {
		if peer != m && peer.up() {
			s.net.lane(m, peer).cut(0)
			s.net.lane(peer, m).cut(0)
			s.net.hangUp(m, peer)
			s.net.hangUp(peer, m)
			peer.settle()
		}
	}
	m.settle()
}

func (s *story) awaitChosen(q *call) {
	s.await("a write to be chosen", func() bool { return q.chosen })
}

func (s *story) awaitArrival(q *call) {
	s.await("a request to arrive", func() bool { return q.arrived })
}

func holdsOf(m *member) replica.Holds { return m.replica.Status().Holds }

func TestEachWriteInFlightIsSettledOnce(t *testing.T) {
	for name, loseLeader := range map[string]func(*story){
		"under the next leader": func(s *story) { s.stop(s.L) },
		"under the same leader": func(*story) {},
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s *story) {
				c := s.clientOf(s.A)
				s.answer(c.read("/", true))
				s.net.block(s.L, s.A)
				survivor, between := c.create("/survivor", persistent), c.read("/lost", false)
				s.awaitChosen(survivor)
				s.net.block(s.A, s.L)
				lost, sync, behind := c.create("/lost", persistent), c.sync(), c.set("/lost")
				s.awaitArrival(behind)

				s.cutOff(s.A)
				loseLeader(s)
				ping := c.ping()
				s.moment()
				s.False(survivor.done)
				s.Empty(c.watches.received)

				s.net.heal()
				s.answer(ping)
				s.Equal([]wire.Code{wire.OK, wire.NoNode, wire.OK, wire.OK, wire.OK},
					[]wire.Code{survivor.code, between.code, lost.code, sync.code, behind.code})
				s.Equal(1, s.reached[watchFired])
				s.Equal(replica.Holds{Kept: 1, Resubmitted: 1}, holdsOf(s.A))
			}, withGrace)
		})
	}
}

func TestAHeldClientHearsNothingOfADiffThatIsRolledBack(t *testing.T) {
	tell(t, func(s *story) {
		c, writer := s.clientOf(s.A), s.clientOf(s.L)
		s.answer(c.call(wire.OpExists, "/p", true, wire.ReadRequest{Path: "/p", Watch: true}.Append(nil)))
		s.settle()
		s.cutOff(s.A)
		s.net.partition(s.L)
		before := s.L.view.Last()
		writer.create("/p", persistent)
		s.await("L to log it", func() bool { return s.L.view.Last() > before })

		s.net.lane(s.A, s.L).blocked, s.net.lane(s.L, s.A).blocked = false, false
		s.at(s.A, quorum.NewLeaderAcked, func() { s.True(s.has(s.A, "/p")) })
		s.cutOff(s.L)
		s.cutOff(s.A)
		s.stop(s.L)
		s.await("the other three to serve", func() bool { return s.leader() != nil })
		s.net.heal()
		s.Equal(wire.NoNode, s.answer(c.read("/p", false)))
		s.Equal(quorum.SyncTrunc, s.A.lastSync().Kind)
		s.Zero(s.reached[watchFired])
	}, withGrace, fiveVoters)
}

func TestADeposedLeaderSubmitsAgainWhatItMustTruncate(t *testing.T) {
	tell(t, func(s *story) {
		c := s.clientOf(s.L)
		s.settle()
		s.net.partition(s.L)
		before, q := s.L.view.Last(), c.create("/p", persistent)
		s.await("L to log it", func() bool { return s.L.view.Last() > before })
		s.cutOff(s.L)
		s.moment()
		s.net.heal()
		s.Equal(wire.OK, s.answer(q))
		s.Equal(quorum.SyncTrunc, s.L.lastSync().Kind)
	}, withGrace)
}

func TestHandshakesAndClosesAreSettledToo(t *testing.T) {
	for name, lane := range map[string]func(*story) *lane{
		"that survived":  func(s *story) *lane { return s.net.lane(s.L, s.A) },
		"that were lost": func(s *story) *lane { return s.net.lane(s.A, s.L) },
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s *story) {
				opening, resuming, closing := s.newClient(), s.clientOf(s.B), s.clientOf(s.A)
				s.settle()
				lane(s).blocked = true
				opening.connect(s.A)
				resuming.connect(s.A)
				closed := closing.call(wire.OpCloseSession, "", false, nil)
				s.runFor(tick)
				s.cutOff(s.A)
				s.stop(s.L)
				s.net.heal()

				s.Equal(wire.OK, s.answer(closed))
				s.await("both handshakes", func() bool { return opening.ready() && resuming.ready() })
				s.Equal(wire.OK, s.answer(opening.create("/opened", ephemeral)))
				s.Equal(wire.OK, s.answer(resuming.create("/resumed", ephemeral)))
				s.Len(s.check.tree.Sessions(), 2)
			}, withGrace)
		})
	}
}

// abandon leaves a create on a half-open connection to A, which holds it.
func (s *story) abandon() (c *client, left *call) {
	c = s.clientOf(s.A)
	s.cutOff(s.A)
	left = c.create("/lock-", ephemeralSequential)
	s.awaitArrival(left)
	c.vanish()
	return c, left
}

func TestAResumeAfterTheSyncOutranksAHeldConnection(t *testing.T) {
	tell(t, func(s *story) {
		c, left := s.abandon()
		s.net.heal()
		s.net.lane(s.A, s.L).holds = is[zab.Notes]
		s.await("A to serve", s.A.serves)
		s.attach(c, s.B)
		s.net.heal()
		s.moment()
		s.False(left.chosen)
		s.Equal(wire.OK, s.answer(c.create("/lock-", ephemeralSequential)))
	}, withGrace)
}

func TestAResumeOutlastsTheLeaderThatTookIt(t *testing.T) {
	tell(t, func(s *story) {
		c, left := s.abandon()
		s.attach(c, s.B)
		s.stop(s.L) // and with it the memory of who owns the session
		s.net.heal()
		s.settle()
		s.Equal(wire.OK, s.answer(c.create("/next", persistent)))
		s.False(left.chosen)
		s.Equal(replica.Holds{Closed: 1}, holdsOf(s.A))
	}, withGrace)
}

func TestAHeldHandshakeDoesNotTakeASessionBack(t *testing.T) {
	tell(t, func(s *story) {
		c := s.clientOf(s.L)
		s.settle()
		s.net.partition(s.A)
		c.connect(s.A)
		s.runFor(tick)
		s.cutOff(s.A)
		c.vanish()
		s.attach(c, s.B)
		s.net.heal()
		s.moment()
		s.True(c.ready())
		s.Equal(replica.Holds{Closed: 1}, holdsOf(s.A))
	}, withGrace)
}

func TestALeaderThatLoggedNoResumesLeavesNoConnectionKept(t *testing.T) {
	tell(t, func(s *story) {
		c, left := s.abandon()
		s.graces = graces{}
		s.stop(s.L, s.B)
		s.elect(s.L, s.B)
		s.attach(c, s.L)
		s.graces = graces{storyGrace, storyGrace}
		s.stop(s.L, s.B)
		s.elect(s.B, s.L)
		s.net.heal()
		s.await("A to serve", s.A.serves)
		s.moment()
		s.Less(s.now, storyGrace, "the grace ran out first")
		s.False(left.chosen)
		s.Equal(replica.Holds{Closed: 1}, holdsOf(s.A))
	}, withGrace)
}

func TestARetiringLeaderWelcomesNoResumeThatItCannotLog(t *testing.T) {
	tell(t, func(s *story) {
		c := s.clientOf(s.A)
		s.settle()
		s.B.holdDisk()
		s.write(s.L, "/for-B-to-wait-on")
		s.L.replica.HandOverTo(s.B.id)
		c.vanish()
		c.connect(s.L)
		s.runFor(2 * tick)
		s.False(c.ready())

		s.B.releaseDisk()
		s.await("the handshake", c.ready)
		s.settle()
		s.True(s.B.leads())
		s.Equal(wire.OK, s.answer(c.create("/p", persistent)))
	}, withGrace)
}

func TestWhenInDoubtAHeldConnectionIsClosed(t *testing.T) {
	for name, meanwhile := range map[string]func(*story){
		"after a SNAP": func(s *story) { s.outrun(s.L) },
		"on removal from the ensemble": func(s *story) {
			s.Equal(wire.OK, s.L.replica.Reconfigure([]zab.Member{describeMember(s.L.id, false), describeMember(s.B.id, false)}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, func(s *story) {
				c := s.clientOf(s.A)
				s.cutOff(s.A)
				meanwhile(s)
				s.moment()
				s.True(c.ready())
				s.net.heal()
				s.await("A to serve", s.A.serves)
				s.Less(s.now, storyGrace, "the grace ran out first")
				s.Nil(c.conn)
			}, withGrace, shortWindow, dynamic)
		})
	}
}

func TestASessionThatExpiredDuringTheHoldIsToldSo(t *testing.T) {
	tell(t, func(s *story) {
		c := s.clientOf(s.A)
		s.runFor(s.sessionTimeout - tick)
		s.cutOff(s.A)
		ping := c.ping()
		s.await("the expiry", func() bool { return s.check.sessions[c.session].closed })
		s.True(c.ready())
		s.net.heal()
		s.await("A to serve", s.A.serves)
		s.False(ping.done)
		s.Nil(c.conn)
		s.attach(c, s.A)
		s.Equal(1, c.expired)
	}, withGrace, shortSessions)
}

func TestTheGraceEndsAtASixthOfTheSessionTimeout(t *testing.T) {
	tell(t, func(s *story) {
		c := s.clientOf(s.A)
		s.cutOff(s.A)
		began := s.now
		s.await("the close", func() bool { return c.conn == nil })
		s.InDelta(s.sessionTimeout/6+tick/2, s.now-began, float64(tick/2))
	}, withGrace, shortSessions)
}

func TestFurtherElectionsDoNotRenewTheGrace(t *testing.T) {
	tell(t, func(s *story) {
		waiting, idle := s.clientOf(s.A), s.newClient()
		s.attach(idle, s.A)
		s.net.lane(s.A, s.L).holds = is[zab.Notes]
		s.awaitArrival(waiting.create("/p", persistent))
		began := s.now
		for waiting.ready() {
			s.Less(s.now-began, 2*storyGrace)
			s.cutOff(s.A)
			s.moment()
			s.net.heal()
			s.net.lane(s.A, s.L).holds = is[zab.Notes]
			s.await("A to serve", s.A.serves)
		}
		s.Greater(holdsOf(s.A).Resubmitted, uint64(2))
		s.True(idle.ready(), "it has missed nothing")
	}, withGrace)
}

func TestALinkThatKeepsBreakingKeepsNoDeadSessionAlive(t *testing.T) {
	tell(t, func(s *story) {
		c := s.clientOf(s.A)
		s.answer(c.create("/lock", ephemeral))
		for began := s.now; c.ready(); s.runFor(tick) {
			s.Less(s.now-began, 2*s.sessionTimeout+time.Millisecond)
			s.cutOff(s.A)
			s.net.heal()
			s.await("A to serve", s.A.serves)
		}
		s.Greater(holdsOf(s.A).Kept, uint64(5))
		s.nobodyHas("/lock")
	}, withGrace, shortSessions)
}

// A member can die in the very step that schedules its next one, as when the power fails while it drains.
func TestNothingIsScheduledForADeadMember(t *testing.T) {
	tell(t, func(s *story) {
		s.stop(s.A)
		s.A.later(0, func() { t.Error("it ran without a process") })
		s.runFor(tick)
	})
}
