package replica

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
)

func TestANewWriteGoesBehindThoseThatWait(t *testing.T) {
	c, m, _, _ := three(t, func(cfg *Config) { cfg.Quorum.FlightBytes = 1 })
	first, second := m.connect(), m.connect()
	m.deaf = true
	first.send(create("/a"), create("/a/b"))
	c.settle()
	require.Equal(t, 1, m.Status().Waiting)

	// The leader makes room, and a request comes before the replica has used it.
	for !m.node.HasRoom() {
		c.settle()
		require.NotEmpty(t, m.inbox)
		m.Receive(m.inbox[0].from, m.inbox[0].message)
		m.inbox = m.inbox[1:]
	}
	m.deaf = false
	second.send(create("/a/b/c"))
	require.Equal(t, wire.OK, second.reply().Code, "the write of its parent was overtaken")
}

func TestACloseThatWaitsOutlivesItsConnection(t *testing.T) {
	m := standalone(t, func(cfg *Config) { cfg.Quorum.FlightBytes = 1 })
	busy, leaving := m.connect(), m.connect()
	m.diskHeld = true
	busy.send(create("/a"))
	leaving.send(closeSession())
	m.Hangup(leaving.conn)
	m.c.tick(1)
	m.diskHeld = false
	m.c.settle()
	require.Zero(t, m.dial(leaving.resumption()).greeted().welcome.Session, "its ephemerals would last a whole timeout")
}
