package procs

import (
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"
)

// Connect opens a go-zookeeper session that lasts until the test ends.
func Connect(t testing.TB, addrs ...string) *zk.Conn {
	t.Helper()
	conn, events, err := zk.Connect(addrs, Patience, zk.WithLogger(Silent{}))
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	timeout := time.After(Patience)
	for conn.State() != zk.StateHasSession {
		select {
		case <-events:
		case <-timeout:
			t.Fatalf("no session with %v after %v", addrs, Patience)
		}
	}
	return conn
}

// Silent is a go-zookeeper logger that drops everything.
type Silent struct{}

// Printf does nothing.
func (Silent) Printf(string, ...any) {}
