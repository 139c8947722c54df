package replica

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/acl"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/internal/zab"
)

func withGrace(cfg *Config) { cfg.ElectionGrace = time.Second }

func withSuperUser(cfg *Config) { cfg.Rules.ACL.SuperDigest = acl.Digest("super:secret") }

func login(credentials string) wire.Part {
	return wire.Part{Op: wire.OpAuth, Body: &wire.AuthRequest{Scheme: "digest", Credentials: []byte(credentials)}}
}

func remove(path string) wire.Part { return wiretest.Delete(path, wire.AnyVersion) }

func (m *member) leader() zab.ID { return m.Status().Quorum.Leader }

func TestADrainAnswersWhatWasTakenAndTakesNoMore(t *testing.T) {
	c, m1, m2, _ := three(t)
	busy, idle, opening := m1.connect(), m1.connect(), m1.dial(wire.ConnectRequest{})
	busy.send(create("/taken"), syncRoot(), set("/taken", "second"), get("/taken"))
	m1.Drain()
	busy.send(create("/late"))
	require.True(t, idle.closed)
	require.True(t, m1.dial(wire.ConnectRequest{}).closed)
	require.False(t, m1.Drained())

	c.settle()
	for range 3 {
		require.Equal(t, wire.OK, busy.reply().Code)
	}
	require.Equal(t, "second", dataOf(busy.reply()))
	require.Empty(t, busy.frames)
	require.NotZero(t, opening.greeted().welcome.Session)
	require.True(t, busy.closed && opening.closed && m1.Drained())
	require.Equal(t, wire.NoNode, m2.connect().do(get("/late")))
}

func TestADrainOutlastsAnElection(t *testing.T) {
	c, m1, m2, leader := three(t, withGrace)
	client := m2.connect()
	leader.deaf = true
	client.send(create("/taken"))
	m2.Drain()
	c.crash(leader)
	require.Equal(t, wire.OK, client.reply().Code)
	require.True(t, m2.Drained())
	require.Equal(t, m1.id, m2.leader(), "a member that is stopping must not lead")
}

func TestALeaderHandsOverToTheFollowerWithTheMost(t *testing.T) {
	c, m1, m2, leader := three(t)
	require.Equal(t, zab.Nobody, m1.HandOver())
	m2.diskHeld = true
	require.Equal(t, wire.OK, leader.connect().do(create("/a")))
	require.Equal(t, m1.id, leader.HandOver())
	m2.diskHeld = false
	c.settle()
	require.Equal(t, m1.id, leader.leader())
	require.Equal(t, zab.Nobody, standalone(t).HandOver())
}

func TestTheSuperUserMovesTheLeadership(t *testing.T) {
	c, m1, m2, m3 := three(t, withGrace, withSuperUser)
	operator := m2.connect()
	require.Equal(t, wire.NoNode, operator.do(remove(wire.HandoverPath)))
	require.Equal(t, wire.OK, operator.do(login("super:secret")))
	for suffix, want := range map[string]wire.Code{"/3": wire.NodeExists, "/4": wire.BadArguments, "/x": wire.BadArguments, "s": wire.NoNode} {
		require.Equal(t, want, operator.do(remove(wire.HandoverPath+suffix)), suffix)
	}
	require.Equal(t, wire.OK, operator.do(create(wire.HandoverPath)))
	require.Equal(t, wire.OK, operator.do(remove(wire.HandoverPath)), "a real node is only deleted")
	require.Equal(t, m3.id, m2.leader())

	require.Equal(t, wire.OK, operator.do(remove(wire.HandoverPath+"/1")))
	require.Equal(t, m1.id, m2.leader(), "though it has the lowest id")
	require.Equal(t, wire.OK, operator.do(remove(wire.HandoverPath)))
	require.Equal(t, m3.id, m2.leader())
	require.Equal(t, Holds{Kept: 2}, m2.Status().Holds)

	c.crash(m1)
	require.Equal(t, wire.BadArguments, operator.do(remove(wire.HandoverPath+"/1")))
}

func TestASuccessorThatCannotLeadCostsOneHeartbeat(t *testing.T) {
	c, _, m2, leader := three(t)
	m2.Abstain(true)
	require.Equal(t, m2.id, leader.HandOver())
	c.settle()
	require.False(t, leader.Status().Serving)
	c.tick(2)
	require.True(t, leader.Status().Serving)
}

func TestAWriteSubmittedAgainGainsNoLaterLogin(t *testing.T) {
	c, m1, _, leader := three(t, withGrace, withSuperUser)
	client := m1.connect()
	leader.deaf = true
	client.send(remove(wire.HandoverPath), login("super:secret"))
	require.Equal(t, wire.OK, client.reply().Code)
	c.crash(leader)
	require.Equal(t, wire.NoNode, client.reply().Code)
}

func TestAKeptConnectionKeepsTheTimeoutOfItsResume(t *testing.T) {
	c, m1, m2, leader := three(t, withGrace)
	m1.Replica.cfg.MinSessionTimeout = time.Minute
	client := m1.dial(m2.connect().resumption()).greeted()
	c.crash(leader)
	lease, _ := m2.Lease(client.welcome.Session)
	require.Equal(t, time.Minute, lease.Timeout)
	require.Equal(t, c.now.Add(time.Minute), lease.Deadline)
}

func TestReadOnlyModeWaitsForTheGraceAndKeepsNobody(t *testing.T) {
	c, m1, m2, leader := three(t, withGrace, func(cfg *Config) { cfg.ReadOnly = true })
	held := m1.connect()
	c.crash(m2, leader)
	held.send(get("/"), create("/early"))
	requests, _ := held.conn.Queued()
	require.Equal(t, 2, requests, "what waits counts against the connection's limits")
	c.tick(graceTicks)
	require.False(t, m1.Status().ReadOnly || held.closed)

	c.now = c.now.Add(time.Second)
	c.tick(1)
	require.True(t, held.closed)
	require.Empty(t, held.frames)
	reader := m1.dial(wire.ConnectRequest{ReadOnly: true}).greeted()
	c.start(m2)
	require.True(t, reader.closed)
	require.Equal(t, Holds{Closed: 1}, m1.Status().Holds)
}

func TestAMemberWithoutAGraceHoldsNobody(t *testing.T) {
	c, m1, _, leader := three(t, func(cfg *Config) {
		if cfg.Quorum.ID != 1 {
			withGrace(cfg)
		}
	})
	client := m1.connect()
	c.crash(leader)
	require.True(t, client.closed)
	require.Zero(t, m1.Status().Holds)
}

func TestASuccessorThatIsStoppingTooCostsNoClientItsConnection(t *testing.T) {
	const tick, heartbeatTicks = 50 * time.Millisecond, 40 // as in zkd serve
	c := running(t, 5, withGrace, func(cfg *Config) { cfg.Quorum.HeartbeatTicks, cfg.Quorum.SilenceTicks = heartbeatTicks, 200 })
	client, successor, leader := c.members[0].connect(), c.members[3], c.members[4]
	successor.Drain()
	leader.Drain()
	require.Equal(t, successor.id, leader.HandOver())
	for c.settle(); !c.members[0].Status().Serving; c.tick(1) {
		c.now = c.now.Add(tick)
	}
	require.False(t, client.closed)
}
