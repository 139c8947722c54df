package sim

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/quorum"
)

// These concern slow links, bursts and stalls, none of which is a failure.

const (
	// At this speed a kilobyte takes five ticks, and three outlast the silence that a link may keep.
	slow     = 100 * time.Microsecond
	kilobyte = 1000
	flight   = 4 * kilobyte
)

func shortFlight(s *shape) { s.flightBytes = flight }

func (c *client) createSized(path string, bytes int) *call {
	return c.call(wire.OpCreate, path, false, wire.CreateRequest{Path: path, Data: make([]byte, bytes), ACL: wire.OpenACL()}.Append(nil))
}

// burst sends writes of a kilobyte all at once, and returns the last.
func (s *story) burst(m *member, count int) (last *call) {
	c := s.clientOf(m)
	for range count {
		last = c.createSized(fmt.Sprintf("/%s-%d", c.name, c.lastXid), kilobyte)
	}
	return last
}

func (m *member) count(event quorum.Event) (count int) {
	for _, r := range m.reports {
		if r.Event == event {
			count++
		}
	}
	return count
}

// undisturbed plays a part of the story in which no member may give up on another.
func (s *story) undisturbed(part func()) {
	for _, m := range s.members {
		m.reports = nil
	}
	part()
	for _, m := range s.members {
		s.Zero(m.count(quorum.RoleEnded)+m.count(quorum.FollowerDropped)+m.count(quorum.LinkDropped), "%v gave up: %v", m, m.reports)
	}
}

// joinSlowly starts m behind a slow link, and requires one sync that outlasts every limit.
func (s *story) joinSlowly(m *member) {
	s.net.slowTo(m, slow)
	began := s.now
	s.undisturbed(func() {
		s.start(m)
		s.runUntil(10*syncTicks*tick, m.serves)
	})
	s.True(m.serves())
	s.Greater(s.now-began, 2*syncTicks*tick)
}

func TestASlowSteadySyncIsSentOnce(t *testing.T) {
	for kind, windowBytes := range map[quorum.SyncKind]int{quorum.SyncDiff: 0, quorum.SyncSnap: 1} {
		t.Run(kind.String(), func(t *testing.T) {
			tell(t, func(s *story) {
				s.stop(s.A)
				s.answer(s.burst(s.L, 20))
				s.joinSlowly(s.A)
				s.Equal(kind, s.A.lastSync().Kind)
			}, func(s *shape) { s.windowBytes = windowBytes })
		})
	}
}

func TestAnEpochWaitsForTheSlowSyncThatItNeeds(t *testing.T) {
	tell(t, func(s *story) {
		s.stop(s.A)
		s.answer(s.burst(s.L, 20))
		s.stop(s.C, s.D)
		s.await("L and B to give up", func() bool { return !s.L.serves() && !s.B.serves() })
		s.moment()
		s.joinSlowly(s.A) // one of L and B is synced at once, and waits for UPTODATE all that time
	}, fiveVoters)
}

func TestASlowInstallIsNotTakenForTheLeadersSilence(t *testing.T) {
	tell(t, func(s *story) {
		s.stop(s.A)
		s.outrun(s.L)
		s.start(s.A)
		s.at(s.A, quorum.EpochAccepted, s.A.holdDisk)
		s.undisturbed(func() {
			s.answer(s.burst(s.L, 50))
			s.runFor(tick)
			s.False(s.A.replica.Listening())
			s.runFor((silenceTicks + heartbeatTicks) * tick)
			s.A.releaseDisk()
			s.await("A to serve", s.A.serves)
		})
	}, shortWindow, shortFlight)
}

func TestAFollowerThatCannotListenStillNoticesItsStuckDisk(t *testing.T) {
	tell(t, func(s *story) {
		s.A.holdDisk()
		s.answer(s.burst(s.L, 50))
		s.runFor(tick)
		s.net.partition(s.A)
		s.runFor((silenceTicks + 1) * tick)
		s.False(s.A.serves(), "it goes on serving stale reads")
	}, shortFlight)
}

func TestOneMessageMayOutlastTheSilenceLimit(t *testing.T) {
	tell(t, func(s *story) {
		c := s.clientOf(s.A)
		s.stop(s.B)
		s.moment()
		s.net.slowTo(s.A, slow)
		s.undisturbed(func() {
			s.answer(c.createSized("/down", 10*kilobyte))
			s.net.slowTo(s.A, 0)
			s.net.slowTo(s.L, slow)
			c.createSized("/up", 10*kilobyte)
			s.runFor(tick)
			s.write(s.L, "/whose-ack-is-behind-it")
		})
	})
}

func TestABurstIsSlowedAndAnswered(t *testing.T) {
	for _, at := range []string{"leader", "follower"} {
		t.Run(at, func(t *testing.T) {
			tell(t, func(s *story) {
				m := map[string]*member{"leader": s.L, "follower": s.A}[at]
				bystander := s.newClient()
				s.attach(bystander, m)
				for _, to := range s.members {
					s.net.slowTo(to, slow/2)
				}
				s.undisturbed(func() {
					last := s.burst(m, 40)
					s.await("the last answer", func() bool {
						if bystander.ready() && s.now-bystander.conn.active > s.sessionTimeout/3 && len(bystander.conn.pending) == 0 {
							bystander.ping()
						}
						status := s.L.status.Quorum
						s.LessOrEqual(int(status.Proposed-status.Committed), flight/kilobyte+1, "too much is in flight")
						s.LessOrEqual(bulkIn(s.net.lane(s.A, s.L)), 2*kilobyte, "too much is ahead of the signs of life")
						return last.done
					})
				})
				s.Zero(s.reached[sessionExpired])
			}, shortFlight, shortSessions)
		})
	}
}

func bulkIn(x *lane) (bytes int) {
	for _, p := range x.queue {
		if m, ok := p.message.Body.(zab.Notes); ok {
			bytes += len(slices.Concat(m.Notes...))
		}
	}
	return bytes
}

func TestWritesThatWaitEndWithTheirConnectionOrLeader(t *testing.T) {
	tell(t, func(s *story) {
		s.clientOf(s.L)
		s.clientOf(s.A)
		s.A.holdDisk()
		s.B.holdDisk()
		s.burst(s.L, 10)
		s.burst(s.A, 10)
		s.runFor(2 * tick)
		s.Positive(s.L.status.Waiting)
		s.Positive(s.A.status.Waiting)

		s.clientOf(s.L).lose()
		s.runFor(2 * tick)
		s.Zero(s.L.status.Waiting, "nothing bounds the writes of closed connections")
		s.net.hangUp(s.A, s.L)
		s.A.settle()
		s.Zero(s.A.status.Waiting)
	}, shortFlight)
}

func TestAStalledLeaderHoldsItsStallAgainstNobody(t *testing.T) {
	tell(t, func(s *story) {
		c := s.clientOf(s.A)
		s.Equal(wire.OK, s.answer(c.create("/ephemeral", ephemeral)))
		s.runFor(tick)
		s.undisturbed(func() {
			s.L.pause()
			for range 8 {
				c.ping()
				s.runFor(tick)
			}
			s.L.resume()
			s.runFor(2 * tick)
		})
		s.True(s.has(s.L, "/ephemeral"))
		s.await("the session to expire, now that it is silent", func() bool { return !s.has(s.L, "/ephemeral") })
	}, func(s *shape) { s.sessionTimeout = 6 * tick })
}

func TestTheOthersTakeOverFromALeaderWhoseLargePacketsAreDropped(t *testing.T) {
	for head := range heartbeatTicks + 1 {
		tell(t, func(s *story) {
			c := s.clientOf(s.L)
			s.settle()
			began := s.now
			s.net.narrowFrom(s.L, true)
			c.create("/stuck", persistent)
			// The followers do not give up together, so L is never without one that has just come back.
			s.runFor(time.Duration(silenceTicks-heartbeatTicks-head) * tick)
			s.net.hangUp(s.A, s.L)
			s.A.settle()
			s.await("another leader", func() bool { return s.A.leads() || s.B.leads() })
			s.Less(s.now-began, (silenceTicks+2*heartbeatTicks)*tick, "the others took too long")
			s.write(s.A, "/after")
		})
	}
}

func TestANomineeWhoseLargePacketsAreDroppedMakesWay(t *testing.T) {
	tell(t, func(s *story) {
		s.orphan("/p")
		s.net.narrowFrom(s.L, true)
		s.start(s.A)
		s.moment()
		s.start(s.B)
		s.await("another leader", func() bool { return s.A.leads() || s.B.leads() })
	})
}

func TestALeaderThatLosesDeadFollowersStandsAgainAtOnce(t *testing.T) {
	tell(t, func(s *story) {
		c := s.clientOf(s.L)
		s.settle()
		s.A.cutPowerCleanly()
		s.B.cutPowerCleanly()
		c.create("/p", persistent)
		s.await("L to step down", func() bool { return !s.L.serves() })
		s.start(s.A)
		s.moment()
		s.True(s.L.leads())
	})
}
