package zktest_test

import (
	"errors"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/server/zktest"
)

type scenario = func(testing.TB, *zktest.Ensemble)

// explored explores in bubbles, and returns the report with all that the test was told.
func explored(t *testing.T, s scenario, opts ...zktest.Option) (report zktest.Report, output string) {
	output = outputOf(t, func(t testing.TB) { report = zktest.Explore(t, s, append(opts, zktest.InMemoryNetwork())...) })
	t.Log(output)
	return report, output
}

var anyone = zk.WorldACL(zk.PermAll)

func stock(t testing.TB, e *zktest.Ensemble, name string) *zk.Conn {
	t.Helper()
	client := e.Client(name)
	conn, _, err := zk.Connect(client.Addrs(), 10*time.Second, zk.WithDialer(client.Dial), zk.WithLogger(quiet{}))
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return conn
}

// sessionOf waits for a session, without a request that a fault could strike.
func sessionOf(t testing.TB, conn *zk.Conn) int64 {
	for conn.State() != zk.StateHasSession && t.Context().Err() == nil {
		time.Sleep(time.Millisecond) // of a bubble's clock
	}
	return conn.SessionID()
}

// isPassing reports whether go-zookeeper's error is about the connection, and not the request.
func isPassing(err error) bool {
	return errors.Is(err, zk.ErrConnectionClosed) || errors.Is(err, zk.ErrSessionExpired) || errors.Is(err, zk.ErrNoServer)
}

func persist(call func() error) error {
	for {
		if err := call(); !isPassing(err) {
			return err
		}
	}
}
