package server_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/server"
)

func TestDataOutlivesTheServer(t *testing.T) {
	config := server.Config{DataDir: t.TempDir(), LogDir: t.TempDir()}
	first := serving(t, start(t, config))
	require.Nil(t, first.PeerAddr())
	conn := connect(t, first)
	create(t, conn, "/a", "kept")
	conn.Close()

	_, err := server.Start(config)
	require.ErrorContains(t, err, "locked by another server")
	require.NoError(t, first.Close())
	require.ErrorIs(t, first.WaitServing(t.Context()), server.ErrClosed)
	require.Equal(t, server.ModeUnavailable, first.Status().Mode)

	second := serving(t, start(t, config))
	require.Equal(t, "kept", get(t, connect(t, second), "/a"))
	require.Equal(t, server.ModeStandalone, second.Status().Mode)
}

func TestAnEnsembleOutlivesItsLeader(t *testing.T) {
	var servers, followers []*server.Server
	for _, config := range ensemble(t, 3, server.Config{}) {
		servers = append(servers, start(t, config))
	}
	var leader *server.Server
	for _, s := range servers {
		if status := serving(t, s).Status(); status.Mode == server.ModeLeader {
			leader = s
		} else {
			followers = append(followers, s)
			require.NotZero(t, status.DiffSyncs.Count)
			require.Len(t, status.Members, 3)
		}
	}
	conn := connect(t, followers[0])
	create(t, conn, "/a", "before")
	_, _, ended, err := conn.GetW("/a")
	require.NoError(t, err)
	require.NoError(t, leader.Close())

	trySet := func(c *wiretest.Conn) bool {
		c.Send(wiretest.SetData("/a", "after", wire.AnyVersion))
		_, answered := c.Next()
		return answered
	}
	other := dial(t, followers[1])
	for !tryOpen(other) || !trySet(other) {
		other = dial(t, followers[1])
	}
	require.Equal(t, "/a", (<-ended).Path)
	require.Equal(t, "after", get(t, conn, "/a"))
}

func TestWaitServingSaysWhatIsMissing(t *testing.T) {
	alone := start(t, ensemble(t, 3, server.Config{})[0])
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := alone.WaitServing(ctx)
	require.ErrorIs(t, err, context.Canceled)
	require.ErrorContains(t, err, "no quorum")
}

func TestAFailedStartLeavesNothingOpen(t *testing.T) {
	taken := listen(t)
	for _, c := range []struct{ dir, peerAddr, want string }{
		{"", "", "nowhere to keep data"},
		{t.TempDir(), taken.Addr().String(), "opening the port for peers"},
	} {
		config := ensemble(t, 3, server.Config{DataDir: c.dir, PeerAddr: c.peerAddr, ClientListener: listen(t)})[0]
		config.PeerListener = nil
		for range 2 { // the second would find the folder locked
			_, err := server.Start(config)
			require.ErrorContains(t, err, c.want)
		}
		require.Error(t, config.ClientListener.Close())
	}
}
