//go:build compat

package upgrade_test

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
)

var open = zk.WorldACL(zk.PermAll)

// writer is a stock client that creates one node after another in one session.
type writer struct {
	t       *testing.T
	conn    *zk.Conn
	session int64
	stop    func()

	mu    sync.Mutex
	acked []string // names below /acked
	err   error
}

func startWriter(t *testing.T, addrs []string) *writer {
	w := &writer{t: t, conn: procs.Connect(t, addrs...)}
	w.session = w.conn.SessionID()
	for path, flags := range map[string]int32{"/acked": 0, "/ephemeral": zk.FlagEphemeral} {
		_, err := w.conn.Create(path, nil, flags, open)
		require.NoError(t, err)
	}
	quit := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for n := 0; w.write(fmt.Sprint(n)); n++ {
			select {
			case <-quit:
				return
			default:
			}
		}
	})
	w.stop = sync.OnceFunc(func() {
		close(quit)
		running.Wait()
	})
	t.Cleanup(w.stop)
	return w
}

// write allows for a lost connection, after which nobody knows whether the node exists.
func (w *writer) write(name string) (goOn bool) {
	_, err := w.conn.Create("/acked/"+name, nil, 0, open)
	w.mu.Lock()
	defer w.mu.Unlock()
	var broken *net.OpError
	if err == nil {
		w.acked = append(w.acked, name)
	} else if !errors.Is(err, zk.ErrConnectionClosed) && !errors.Is(err, zk.ErrNoServer) && !errors.As(err, &broken) {
		w.err = err
	}
	return w.err == nil
}

func (w *writer) count() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	require.NoError(w.t, w.err)
	return len(w.acked)
}

// requireServed waits for writes that began after the call to be acknowledged.
func (w *writer) requireServed() {
	w.t.Helper()
	goal := w.count() + 20
	procs.Until(w.t, "the client's writes to be acknowledged", func() bool { return w.count() >= goal })
}

// finish requires that the session has lasted, and that each member has all its writes.
func (w *writer) finish(members []*procs.Member) {
	w.t.Helper()
	w.requireServed()
	w.stop()
	require.Equal(w.t, w.session, w.conn.SessionID())
	w.requireWritesOn(members)
}

func (w *writer) requireWritesOn(members []*procs.Member) {
	w.t.Helper()
	for _, m := range members {
		conn := m.Connect()
		_, err := conn.Sync("/")
		require.NoError(w.t, err)
		_, stat, err := conn.Get("/ephemeral")
		require.NoError(w.t, err)
		require.Equal(w.t, w.session, stat.EphemeralOwner)
		names, _, err := conn.Children("/acked")
		require.NoError(w.t, err)
		slices.Sort(names)
		for _, name := range w.acked {
			_, found := slices.BinarySearch(names, name)
			require.True(w.t, found, "member %d lacks the acknowledged /acked/%s", m.ID, name)
		}
	}
}
