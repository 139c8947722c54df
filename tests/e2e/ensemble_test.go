// Package e2e tests the zkd binary from outside, with go-zookeeper.
package e2e

import (
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
)

func create(t *testing.T, conn *zk.Conn, path string, flags int32) {
	t.Helper()
	_, err := conn.Create(path, []byte(path), flags, zk.WorldACL(zk.PermAll))
	require.NoError(t, err)
}

// catchUp waits for conn to be connected, and to have seen every acknowledged write.
func catchUp(t *testing.T, conn *zk.Conn) {
	t.Helper()
	procs.Until(t, "the client to reconnect", func() bool {
		_, err := conn.Sync("/")
		require.False(t, errors.Is(err, zk.ErrSessionExpired), "the session expired")
		return err == nil
	})
}

func requireNodes(t *testing.T, conn *zk.Conn, paths ...string) {
	t.Helper()
	catchUp(t, conn)
	for _, path := range paths {
		data, _, err := conn.Get(path)
		require.NoError(t, err, path)
		require.Equal(t, path, string(data))
	}
}

func requireEvent(t *testing.T, watch <-chan zk.Event, kind zk.EventType, path string) {
	t.Helper()
	select {
	case event := <-watch:
		require.Equal(t, kind, event.Type)
		require.Equal(t, path, event.Path)
	case <-time.After(procs.Patience):
		t.Fatalf("no %v for %s", kind, path)
	}
}

func watchFor(t *testing.T, conn *zk.Conn, path string) <-chan zk.Event {
	t.Helper()
	_, _, watch, err := conn.ExistsW(path)
	require.NoError(t, err)
	return watch
}

func TestEveryMemberWritesReadsAndWatches(t *testing.T) {
	t.Parallel()
	e := procs.Start(t, procs.Options{Voters: 3, Observers: 1})
	require.Equal(t, "observer", e.Members[3].Mode())
	var conns []*zk.Conn
	for _, m := range e.Members {
		conns = append(conns, m.Connect())
	}
	for i, writer := range conns {
		path := fmt.Sprint("/via", i)
		var watches []<-chan zk.Event
		for _, conn := range conns {
			watches = append(watches, watchFor(t, conn, path))
		}
		create(t, writer, path, 0)
		for j, conn := range conns {
			requireEvent(t, watches[j], zk.EventNodeCreated, path)
			requireNodes(t, conn, path)
		}
	}
}

func TestASessionOutlivesTheLeaderAndThenEveryMember(t *testing.T) {
	t.Parallel()
	e := procs.Start(t, procs.Options{Voters: 3})
	conn := procs.Connect(t, e.Addrs()...)
	session := conn.SessionID()
	create(t, conn, "/ephemeral", zk.FlagEphemeral)
	watch := watchFor(t, conn, "/after")

	leader := e.Leader()
	leader.Kill()
	e.Leader()
	e.WaitServing()
	requireNodes(t, conn, "/ephemeral")
	create(t, conn, "/after", 0)
	requireEvent(t, watch, zk.EventNodeCreated, "/after")

	e.Start()
	requireNodes(t, leader.Connect(), "/ephemeral", "/after")

	paths := []string{"/ephemeral", "/after"}
	for i := range 20 {
		paths = append(paths, fmt.Sprint("/n", i))
		create(t, conn, paths[len(paths)-1], 0)
	}
	e.Kill()
	e.Start()
	for _, m := range e.Members {
		requireNodes(t, m.Connect(), paths...)
	}

	catchUp(t, conn)
	require.Equal(t, session, conn.SessionID())
	watch = watchFor(t, leader.Connect(), "/ephemeral")
	conn.Close()
	requireEvent(t, watch, zk.EventNodeDeleted, "/ephemeral")
}

func TestAPeerWithoutAnAddressDoesNotStopAStart(t *testing.T) {
	t.Parallel()
	// The empty label makes the name fail without a query leaving the machine.
	e := procs.Start(t, procs.Options{Voters: 2, Config: []string{"server.3=not..yet:2888:3888"}})
	create(t, e.Follower().Connect(), "/up", 0)
}

func TestAnUnlistedServerGetsNoData(t *testing.T) {
	t.Parallel()
	e := procs.Start(t, procs.Options{Voters: 3})
	stranger := e.Add()
	stranger.Start()
	stranger.Process().WaitOutput("not in the membership")
	require.Empty(t, stranger.Mode())
}

func TestDataFromAnotherEnsembleIsKeptApart(t *testing.T) {
	t.Parallel()
	ours, theirs := procs.Start(t, procs.Options{Voters: 3}), procs.Start(t, procs.Options{Voters: 3})
	create(t, ours.Members[0].Connect(), "/ours", 0)
	create(t, theirs.Members[2].Connect(), "/theirs", 0)
	require.NoError(t, theirs.Members[2].Stop(os.Interrupt))
	theirs.Kill()
	mixedUp := ours.Members[2]
	mixedUp.Kill()
	mixedUp.Configure("dataDir=" + theirs.Members[2].DataDir)
	mixedUp.Start()
	mixedUp.Process().WaitOutput("another ensemble")
	require.Empty(t, mixedUp.Mode())

	ours.Leader()
	conn := ours.Members[0].Connect()
	catchUp(t, conn)
	names, _, err := conn.Children("/")
	require.NoError(t, err)
	require.ElementsMatch(t, []string{"ours", "zookeeper"}, names)
	mixedUp.Kill()
	theirs.Start()
	requireNodes(t, theirs.Members[2].Connect(), "/theirs")
}
