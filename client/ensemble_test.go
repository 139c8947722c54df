package client_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/client"
	ct "github.com/zkd/zkd/client/internal/clienttest"
	"github.com/zkd/zkd/client/lock"
	"github.com/zkd/zkd/client/membership"
	"github.com/zkd/zkd/server/zktest"
)

func TestSessionMovesToAnotherMember(t *testing.T) {
	ct.OnEnsemble(t, func(t *testing.T, e *zktest.Ensemble) {
		c := ct.Attach(t, e)
		id := c.AwaitEvent(client.Connected).SessionID
		e.Crash(e.MemberOf(id))
		assert.Equal(t, id, c.AwaitEvent(client.Reconnected).SessionID)

		e.ExpireSession(id)
		assert.NotEqual(t, id, c.AwaitEvent(client.SessionReestablished).SessionID)
	})
}

// Such a follower answers reads until it gives up on its leader, long after the session expired.
func TestReadsFromACutOffFollowerDoNotRenewTheLease(t *testing.T) {
	ct.OnEnsemble(t, func(t *testing.T, e *zktest.Ensemble) {
		ctx, leader, follower := ct.Context(t), e.Leader(), e.Followers()[0]
		onFollower := ct.Attach(t, e, func(cfg *client.Config) { cfg.Servers = e.Addr(follower) })
		onLeader := ct.Attach(t, e, func(cfg *client.Config) { cfg.Servers = e.Addr(leader) })
		first, err := lock.Acquire(ctx, onFollower.Client, "/lock")
		require.NoError(t, err)

		e.Silence(follower, leader)
		require.NoError(t, third(onFollower.Get(ctx, "/lock")))
		require.NoError(t, second(lock.Acquire(ctx, onLeader.Client, "/lock")))
		assert.False(t, first.Held())
	}, zktest.PeerTimeout(time.Hour))
}

func TestServerThatLostItsDataIsRejoined(t *testing.T) {
	ct.OnEnsemble(t, func(t *testing.T, e *zktest.Ensemble) {
		c := ct.Attach(t, e)
		for range 10 { // so that the client is ahead of the server, which then refuses it
			require.NoError(t, second(c.Create(ct.Context(t), "/n", nil, client.Sequential)))
		}
		e.Wipe(1)
		e.Restart(1)
		c.AwaitEvent(client.SessionReestablished)
		require.ErrorIs(t, third(c.Get(ct.Context(t), "/n0000000000")), client.ErrNoNode)
	}, zktest.Members(1))
}

func TestTLS(t *testing.T) {
	ct.OnEnsemble(t, func(t *testing.T, e *zktest.Ensemble) {
		c := ct.Attach(t, e, func(cfg *client.Config) { cfg.TLS = e.ClientTLS("ann") })
		acl := client.ACL{Perms: client.PermAll, Scheme: "x509", ID: "CN=ann"}
		require.NoError(t, second(c.Create(ct.Context(t), "/a", nil, client.WithACL(acl))))
		require.NoError(t, third(c.Get(ct.Context(t), "/a")))

		wrongName := e.ClientTLS("ann")
		wrongName.ServerName = "other.example"
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		_, err := client.Connect(ctx, client.Config{Servers: e.ConnectString(), Dial: e.DialContext, TLS: wrongName})
		require.ErrorContains(t, err, "TLS handshake")
	}, zktest.Members(1), zktest.TLS())
}

func TestReadOnlySession(t *testing.T) {
	ct.OnEnsemble(t, func(t *testing.T, e *zktest.Ensemble) {
		ctx := ct.Context(t)
		e.Seed(zktest.Tree{"/a": "x"})
		c := ct.Attach(t, e, func(cfg *client.Config) { cfg.AllowReadOnly = true })
		strict := ct.Attach(t, e)
		e.Stop(2, 3)

		c.AwaitEvent(client.SessionReestablished)
		s, err := c.Session(ctx)
		require.NoError(t, err)
		assert.True(t, s.ReadOnly())
		time.Sleep(2 * ct.SessionTimeout)
		require.NoError(t, third(s.Get(ctx, "/a")), "its probes keep it alive")
		assert.Equal(t, client.StateLost, strict.State())

		require.ErrorIs(t, c.Delete(ctx, "/a", 0), client.ErrReadOnly)
		require.ErrorIs(t, second(lock.Acquire(ctx, c.Client, "/a")), client.ErrReadOnly)
		table, err := membership.New(c.Client, "a")
		require.NoError(t, err)
		require.ErrorIs(t, second(table.ReadAll(ctx)), client.ErrReadOnly)

		c.Events.Clear()
		e.Restart(2, 3)
		c.AwaitEvent(client.SessionReestablished)
		require.NoError(t, c.Delete(ctx, "/a", 0))
	}, zktest.ReadOnlyMode())
}
