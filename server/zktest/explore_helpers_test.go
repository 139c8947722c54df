package zktest_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/server/zktest"
)

// witness is a test that is expected to fail. It keeps what it is told.
type witness struct {
	testing.TB
	said     strings.Builder
	failed   bool
	cleanups []func()
}

func (w *witness) Logf(format string, args ...any) { fmt.Fprintf(&w.said, format+"\n", args...) }
func (w *witness) Failed() bool                    { return w.failed }
func (w *witness) Cleanup(f func())                { w.cleanups = append(w.cleanups, f) }

func (w *witness) Errorf(format string, args ...any) {
	w.failed = true
	w.Logf(format, args...)
}

func (w *witness) Fatalf(format string, args ...any) {
	w.Errorf(format, args...)
	runtime.Goexit()
}

func watch(t testing.TB, test func(testing.TB)) *witness {
	w, done := &witness{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		test(w)
	}()
	<-done
	for i := len(w.cleanups) - 1; i >= 0; i-- {
		w.cleanups[i]()
	}
	return w
}

type scenario = func(testing.TB, *zktest.Ensemble)

// explored explores in bubbles, and returns the report with all that the test was told.
func explored(t *testing.T, s scenario, opts ...zktest.Option) (report zktest.Report, w *witness) {
	w = watch(t, func(t testing.TB) { report = zktest.Explore(t, s, append(opts, zktest.InMemoryNetwork())...) })
	t.Log(w.said.String())
	return report, w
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
