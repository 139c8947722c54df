package replica

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
)

// rejoin breaks the link between a follower and its leader, with all that is on its way, and makes another.
func (c *cluster) rejoin(follower, leader *member) {
	follower.inbox, leader.inbox = nil, nil
	follower.LinkDown(leader.id)
	leader.LinkDown(follower.id)
	follower.LinkUp(leader.id)
	leader.LinkUp(follower.id)
	c.settle()
}

func TestAHandshakeThatWasOvertakenBeforeTheHoldIsNotRepeated(t *testing.T) {
	c, m1, m2, leader := three(t, withGrace)
	first := m2.connect()
	givenUp := m1.dial(first.resumption())
	givenUp.send(create("/behind-the-handshake"))
	m1.work()
	leader.inbox = nil
	latest := m2.dial(first.resumption()).greeted()

	c.rejoin(m1, leader)
	require.False(t, latest.closed)
	require.True(t, givenUp.closed)
	require.Equal(t, wire.NoNode, latest.do(get("/behind-the-handshake")))
}

func TestOfTwoHeldHandshakesTheLaterGetsTheSession(t *testing.T) {
	c, m1, m2, leader := three(t, withGrace)
	first, bystander := m2.connect(), m1.connect()
	leader.deaf = true
	givenUp, latest := m1.dial(first.resumption()), m1.dial(first.resumption())
	m1.Hangup(bystander.conn) // which changes the order in which the rest are visited

	c.crash(leader)
	require.False(t, latest.closed)
	require.True(t, givenUp.closed)
	require.Equal(t, wire.OK, latest.greeted().do(create("/a")))
}

func TestOfTwoHandshakesDuringAnElectionTheLaterGetsTheSession(t *testing.T) {
	c, m1, m2, leader := three(t, withGrace)
	first, bystander := m2.connect(), m1.connect()
	m2.deaf = true
	c.crash(leader)
	givenUp, latest := m1.dial(first.resumption()), m1.dial(first.resumption())
	m1.Hangup(bystander.conn)

	m2.deaf = false
	c.settle()
	require.False(t, latest.closed)
	require.True(t, givenUp.closed)
	require.Equal(t, wire.OK, latest.greeted().do(create("/a")))
}

func TestWithoutAGraceARetiringLeaderStillMovesSessions(t *testing.T) {
	_, m1, m2, leader := three(t)
	first := leader.connect()
	m1.diskHeld = true
	require.Equal(t, wire.OK, first.do(create("/a")))
	leader.Yield(m1.id)
	latest := m2.dial(first.resumption()).greeted()
	require.Equal(t, wire.OK, latest.do(syncRoot()))
	lease, _ := leader.Lease(latest.welcome.Session)
	require.Equal(t, m2.id, lease.Owner.Member)
}

func TestAPingThatIsAnsweredBetweenTwoHoldsReachesTheLeader(t *testing.T) {
	c, m1, _, leader := three(t, withGrace)
	client := m1.connect()
	for range 4 { // each is a third of the timeout
		c.now = c.now.Add(client.conn.Timeout() / 3)
		require.Equal(t, wire.OK, client.do(wire.Part{Op: wire.OpPing, Body: token(nil)}))
		c.rejoin(m1, leader) // before the tick that would report it
		leader.CheckDeadlines()
		c.settle()
		require.False(t, client.closed)
	}
}

func TestTheAnswerToASASLStepEndsTheWait(t *testing.T) {
	c, m1, _, leader := three(t, withGrace)
	client := m1.connect()
	m1.LinkDown(leader.id)
	m1.work()
	client.send(wire.Part{Op: wire.OpSASL, Body: token{}})
	c.rejoin(m1, leader)
	require.Equal(t, wire.OK, client.reply().Code)

	c.now = c.now.Add(m1.cfg.ElectionGrace)
	c.rejoin(m1, leader)
	require.False(t, client.closed)
}
