package replica

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/internal/zab"
)

func TestASessionExpiresAfterAFullTimeoutOfSilence(t *testing.T) {
	c, m1, _, leader := three(t)
	client := m1.connect()
	client.do(ephemeral("/e"))
	c.tick(1)
	c.now = c.now.Add(9 * time.Second)
	client.do(wiretest.Bare(wire.OpPing))
	c.tick(1)
	c.now = c.now.Add(10*time.Second - 1)
	c.tick(1)
	require.False(t, client.closed)

	c.now = c.now.Add(1)
	c.tick(1)
	require.True(t, client.closed)
	require.False(t, leader.Tree().Has("/e"))
	require.Zero(t, m1.dial(client.resumption()).greeted().welcome.Session)
}

func TestALaggingMemberCallsNoSessionExpired(t *testing.T) {
	_, m1, _, leader := three(t)
	m1.diskHeld = true
	first := leader.connect()
	second := m1.dial(first.resumption())
	m1.c.settle()
	require.Empty(t, second.frames)
	m1.diskHeld = false
	require.Equal(t, first.welcome, second.greeted().welcome)
}

func TestAWriteFromAnAbandonedConnectionIsRefused(t *testing.T) {
	for _, ids := range [][2]int{{0, 1}, {2, 0}, {0, 2}} {
		c := running(t, 3)
		old := c.members[ids[0]].connect()
		moved := c.members[ids[1]].dial(old.resumption()).greeted()
		old.send(create("/a"), get("/a"), create("/b"))
		require.Equal(t, wire.OK, moved.do(syncRoot()))
		require.Equal(t, wire.NoNode, moved.do(get("/a")))
		require.True(t, old.closed)
		require.Empty(t, old.frames)
	}
}

func TestAWrongPasswordTakesNothingOver(t *testing.T) {
	_, m1, _, _ := three(t)
	rightful := m1.connect()
	hello := rightful.resumption()
	hello.Password[0]++
	guesser := m1.dial(hello).greeted()
	require.Zero(t, guesser.welcome.Session)
	require.True(t, guesser.closed)
	require.Equal(t, wire.OK, rightful.do(create("/a")))
}

func TestAClientThatHasSeenMoreIsTurnedAway(t *testing.T) {
	m := standalone(t)
	for seen, refused := range map[zab.Zxid]bool{zab.MakeZxid(1, 0): false, zab.MakeZxid(1, 99): true, zab.MakeZxid(2, 0): true} {
		require.Equal(t, refused, m.dial(wire.ConnectRequest{LastZxidSeen: int64(seen)}).closed, "%v", seen)
	}
}

func TestHandshakesWaitOutAnElectionButNotForEver(t *testing.T) {
	for _, ticks := range []int{graceTicks - 1, graceTicks} {
		c, m1, m2, leader := three(t)
		before := m1.connect()
		m2.diskHeld = true
		c.crash(leader)
		require.True(t, before.closed)

		during := m1.dial(before.resumption())
		c.tick(ticks)
		m2.diskHeld = false
		c.settle()
		require.Equal(t, ticks == graceTicks, during.closed)
		require.Equal(t, ticks < graceTicks, len(during.frames) == 1)
	}
}

// Connections are numbered anew by each process, and the log names them.
func TestAReplyToAnEarlierProcessReachesNobody(t *testing.T) {
	c, m1, m2, leader := three(t)
	old := m1.connect()
	m1.deaf, m2.diskHeld = true, true
	old.send(create("/a"))
	c.settle()
	c.crash(m1)
	m1.boot()
	c.runUntil(func() bool { return m1.Status().Quorum.Connected })
	fresh := m1.dial(wire.ConnectRequest{})
	fresh.send(create("/b"))
	require.Equal(t, old.conn.id, fresh.conn.id)
	require.Equal(t, "/b", dataOf(fresh.greeted().reply()))
	require.True(t, leader.Tree().Has("/a"))
}

func TestReadOnlyMode(t *testing.T) {
	c, m1, m2, leader := three(t, func(cfg *Config) { cfg.ReadOnly = true })
	logged := m1.connect()
	logged.do(create("/a"))
	m2.deaf, leader.diskHeld = true, true
	logged.send(set("/a", "undecided"))
	c.settle()
	c.crash(m2, leader)
	c.tick(graceTicks)

	require.True(t, m1.dial(wire.ConnectRequest{}).closed, "it did not ask for read-only")
	require.True(t, m1.dial(wire.ConnectRequest{Session: 7, ReadOnly: true}).closed)
	hello := logged.resumption()
	hello.ReadOnly = true
	require.Equal(t, logged.welcome.Session, m1.dial(hello).greeted().welcome.Session)

	local := m1.dial(wire.ConnectRequest{ReadOnly: true}).greeted()
	require.True(t, local.welcome.ReadOnly)
	require.Equal(t, wire.NotReadOnly, local.do(create("/b")))
	require.Equal(t, wire.NotReadOnly, local.do(syncRoot()))
	local.send(watchData("/a"))
	require.Equal(t, "first", dataOf(local.reply()))

	c.start(m2)
	require.True(t, local.closed)
	require.Empty(t, local.frames)
	require.Zero(t, m1.Watches().Count())
	require.Zero(t, m1.dial(local.resumption()).greeted().welcome.Session)
	require.Equal(t, wire.OK, m1.dial(hello).greeted().do(create("/b")))
}

func TestAQuarantinedMemberServesNoReads(t *testing.T) {
	c, m1, m2, leader := three(t, func(cfg *Config) { cfg.ReadOnly = true })
	c.crash(m1, m2)
	m1.disk.Wipe()
	c.start(m1)
	c.tick(graceTicks)
	require.True(t, leader.Status().ReadOnly)
	require.False(t, m1.Status().ReadOnly)
}
