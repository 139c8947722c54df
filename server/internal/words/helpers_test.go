package words_test

import (
	"context"
	"net"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/server"
)

// patience only bounds a hang.
const patience = time.Minute

func start(t *testing.T, c server.Config) *server.Server {
	t.Helper()
	c.InMemory = true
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

// pair returns a config for each of two members.
func pair(t *testing.T, base server.Config) (configs []server.Config) {
	t.Helper()
	base.Members = make([]server.Member, 2)
	for i := range base.Members {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		base.ID, base.PeerListener = int64(i+1), l
		base.Members[i] = server.Member{ID: base.ID, Host: "127.0.0.1", PeerPort: l.Addr().(*net.TCPAddr).Port, ElectionPort: 1}
		configs = append(configs, base)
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

func dial(t *testing.T, s *server.Server) *wiretest.Conn {
	t.Helper()
	return wiretest.Dial(t, s.ClientAddr().String())
}
