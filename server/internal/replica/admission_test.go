package replica

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/quorum"
)

func TestANewWriteGoesBehindThoseThatWait(t *testing.T) {
	m := standalone(t, func(cfg *Config) { cfg.Quorum.FlightBytes = 1 })
	first, second := m.connect(), m.connect()
	m.diskHeld = true
	first.send(create("/a"), create("/a/b"))
	m.c.settle()
	require.Equal(t, 1, m.Status().Waiting)

	// The disk makes room, and a request comes before the replica has used it.
	result, err := m.store.Perform(m.writing, func(quorum.Append) error { return nil })
	require.NoError(t, err)
	m.writing, m.diskHeld = nil, false
	m.Written(result)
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
