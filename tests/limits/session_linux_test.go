package limits

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
)

func startConfined(t *testing.T, ulimit string) *procs.Member {
	t.Parallel()
	e := procs.New(t, procs.Options{Config: []string{"minSessionTimeout=600000", "maxSessionTimeout=600000"}})
	e.Members[0].Ulimit = ulimit
	e.Start()
	return e.Members[0]
}

func restart(m *procs.Member) {
	m.Start()
	m.WaitMode("standalone")
}

func tryOpen(t *testing.T, m *procs.Member) (*wiretest.Conn, bool) {
	conn := wiretest.Dial(t, m.Addr)
	_, answered := conn.Handshake(wire.ConnectRequest{})
	return conn, answered
}

func open(t *testing.T, m *procs.Member) *wiretest.Conn {
	t.Helper()
	s, answered := tryOpen(t, m)
	require.True(t, answered)
	return s
}
