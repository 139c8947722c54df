package loss

import (
	"context"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/server"
)

// patience is on the bubble's clock, and outlasts every timeout of a server.
const patience = time.Minute

// member is a seat in an ensemble. A story edits its config between starts.
type member struct {
	*server.Server // of the latest start
	config         server.Config
	log            *journal // of the latest start

	t       *testing.T
	host    string
	network *network
	clients *listener
}

func (m *member) tryStart() error {
	c := m.config
	m.log, m.clients = &journal{grown: make(chan struct{}, 1)}, newListener()
	c.Logger = slog.New(slog.NewTextHandler(io.MultiWriter(m.log, m.t.Output()), nil)).With("host", m.host)
	c.ClientListener = m.clients
	if len(c.Members) > 1 || c.DisableStandalone {
		c.PeerListener = m.network.listen(m.host)
	}
	c.DialPeer = func(_ context.Context, _, addr string) (net.Conn, error) { return m.network.dial(m.host, addr) }
	s, err := server.Start(c)
	if err == nil {
		m.Server = s
		m.t.Cleanup(func() { require.NoError(m.t, s.Close(), "%s stopped by itself", m.host) })
	}
	return err
}

// serves reports whether the member comes to serve.
func (m *member) serves() bool {
	ctx, cancel := context.WithTimeout(m.t.Context(), patience)
	defer cancel()
	return m.WaitServing(ctx) == nil
}

// journal is a server's log.
type journal struct {
	mu    sync.Mutex
	text  strings.Builder
	grown chan struct{}
}

func (j *journal) Write(record []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	select {
	case j.grown <- struct{}{}:
	default:
	}
	return j.text.Write(record)
}

func (j *journal) String() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.String()
}

// waitLog returns once the member has logged text, and all that follows at once has happened.
func (m *member) waitLog(text string) {
	m.t.Helper()
	timeout := time.After(patience)
	for !strings.Contains(m.log.String(), text) {
		select {
		case <-m.log.grown:
		case <-timeout:
			m.t.Fatalf("%s never logs %q; it waits for: %s", m.host, text, m.Status().Waiting)
		}
	}
	synctest.Wait()
}

type quiet struct{}

func (quiet) Printf(string, ...any) {}

// connect opens a session on this member alone.
func (m *member) connect() *zk.Conn {
	m.t.Helper()
	requireServing(m)
	port := m.clients
	conn, events, err := zk.Connect([]string{"127.0.0.1"}, 40*time.Second, zk.WithLogger(quiet{}),
		zk.WithDialer(func(string, string, time.Duration) (net.Conn, error) { return port.dial() }))
	require.NoError(m.t, err)
	m.t.Cleanup(func() {
		conn.Close()
		for open := true; open; { // Close does not wait for the goroutines, and the bubble must
			_, open = <-events
		}
	})
	_, err = conn.Sync("/")
	require.NoError(m.t, err, "%s answers a sync", m.host)
	return conn
}

func create(conn *zk.Conn, path string, bytes int) error {
	_, err := conn.Create(path, []byte(strings.Repeat("x", bytes)), 0, zk.WorldACL(zk.PermAll))
	return err
}

// write returns once a create is acknowledged, and every member in reach has it.
func (m *member) write(path string, bytes int) {
	m.t.Helper()
	conn := m.connect()
	defer synctest.Wait()
	defer conn.Close()
	require.NoError(m.t, create(conn, path, bytes))
}

// writeSnapshotsWorth logs enough for every member in reach to store a snapshot.
func (m *member) writeSnapshotsWorth() {
	m.t.Helper()
	for _, name := range "abcde" {
		m.write("/bulk-"+string(name), 900_000)
	}
	m.waitLog("stored a snapshot")
}

func (m *member) has(path string) bool {
	m.t.Helper()
	conn := m.connect()
	defer conn.Close()
	found, _, err := conn.Exists(path)
	require.NoError(m.t, err)
	return found
}

func (m *member) reconfigure(joining, leaving []string) {
	m.t.Helper()
	conn := m.connect()
	defer synctest.Wait()
	defer conn.Close()
	_, err := conn.IncrementalReconfig(joining, leaving, -1)
	require.NoError(m.t, err)
}
