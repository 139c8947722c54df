package server_test

import (
	"context"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/zkd/zkd/internal/memnet"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/server"
)

// patience only bounds a hang.
const patience = time.Minute

func TestMain(m *testing.M) {
	// go-zookeeper's Close does not wait for its goroutines.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/go-zookeeper/zk.(*Conn).loop"))
}

func start(t *testing.T, c server.Config) *server.Server {
	t.Helper()
	c.InMemory = c.DataDir == ""
	if c.Logger == nil {
		c.Logger = slog.New(slog.NewTextHandler(t.Output(), nil)).With("id", c.ID)
	}
	s, err := server.Start(c)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func serving(t *testing.T, s *server.Server) *server.Server {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	require.NoError(t, s.WaitServing(ctx))
	return s
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l
}

// ensemble returns a config for each of so many members, over real sockets.
func ensemble(t *testing.T, size int, base server.Config) []server.Config {
	t.Helper()
	configs := make([]server.Config, size)
	base.Members = make([]server.Member, size)
	for i := range configs {
		base.ID, base.PeerListener = int64(i+1), listen(t)
		base.Members[i] = server.Member{ID: base.ID, Host: "127.0.0.1", PeerPort: base.PeerListener.Addr().(*net.TCPAddr).Port, ElectionPort: 1}
		configs[i] = base
	}
	return configs
}

type quiet struct{}

func (quiet) Printf(string, ...any) {}

func connect(t *testing.T, s *server.Server) *zk.Conn {
	t.Helper()
	conn, _, err := zk.Connect([]string{s.ClientAddr().String()}, 40*time.Second, zk.WithLogger(quiet{}))
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func create(t *testing.T, conn *zk.Conn, path, data string) {
	t.Helper()
	_, err := conn.Create(path, []byte(data), 0, zk.WorldACL(zk.PermAll))
	require.NoError(t, err)
}

func get(t *testing.T, conn *zk.Conn, path string) string {
	t.Helper()
	_, err := conn.Sync(path)
	require.NoError(t, err)
	data, _, err := conn.Get(path)
	require.NoError(t, err)
	return string(data)
}

func dial(t *testing.T, s *server.Server) *wiretest.Conn {
	t.Helper()
	return wiretest.Dial(t, s.ClientAddr().String())
}

func tryOpen(c *wiretest.Conn) bool {
	_, answered := c.Handshake(wire.ConnectRequest{TimeoutMs: 40_000})
	return answered
}

func open(t *testing.T, c *wiretest.Conn) *wiretest.Conn {
	t.Helper()
	require.True(t, tryOpen(c))
	return c
}

// startBubbled starts a server on a network in memory, for use in a synctest bubble.
func startBubbled(t *testing.T, network *memnet.Network, c server.Config) *server.Server {
	t.Helper()
	var err error
	c.ClientListener, err = network.Listen("127.0.0.1:0")
	require.NoError(t, err)
	return start(t, c)
}
