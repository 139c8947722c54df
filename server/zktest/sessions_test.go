package zktest_test

import (
	"crypto/tls"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/server/zktest"
)

func TestExpireSession(t *testing.T) {
	e := trio(t)
	client := open(t, e, 2)
	client.create("/me", wire.ModeEphemeral)
	e.ExpireSession(client.Session)
	for _, id := range e.IDs() {
		require.Empty(t, e.DumpMember(id))
	}
	client.RequireClosed()
	again, answered := client.resume(e, 3)
	require.True(t, answered)
	require.Zero(t, again.Session)
	require.ErrorContains(t, e.Cluster.ExpireSession(client.Session), "there is no session")
}

func TestAStockClientSeesItsExpiryInABubble(t *testing.T) {
	zktest.Bubble(t, func(t *testing.T, e *zktest.Ensemble) {
		conn := stock(t, e, "a")
		_, err := conn.Create("/me", nil, zk.FlagEphemeral, zk.WorldACL(zk.PermAll))
		require.NoError(t, err)
		_, _, watch, err := conn.ExistsW("/config")
		require.NoError(t, err)
		time.Sleep(20 * time.Second)
		require.Contains(t, e.Dump(), "/me", "pings keep it alive")

		starve := e.Starve(conn.SessionID())
		time.Sleep(11 * time.Second)
		require.Empty(t, e.Dump())
		e.Release(starve)
		require.ErrorIs(t, (<-watch).Err, zk.ErrSessionExpired)
	}, zktest.Members(3))
}

func TestAdvanceClockSparesOnlyHealthyClients(t *testing.T) {
	e := zktest.Start(t, zktest.Members(5))
	e.Elect(1)
	clients := map[string]*session{}
	for path, id := range map[string]int{"/on-leader": 1, "/on-follower": 2, "/gone": 2, "/starved": 3, "/on-paused": 4} {
		clients[path] = open(t, e, id)
		clients[path].create(path, wire.ModeEphemeral)
	}
	e.Disconnect(clients["/gone"].Session)
	e.Starve(clients["/starved"].Session)
	e.Pause(4)

	e.AdvanceClock(sessionTimeout / 2)
	require.Len(t, e.Dump(), 5)
	e.AdvanceClock(sessionTimeout)
	require.Equal(t, zktest.Tree{"/on-leader": "", "/on-follower": ""}, e.DumpMember(5))
	require.Greater(t, time.Until(e.Now()), sessionTimeout)
	require.Equal(t, 1, e.Leader())
}

func TestAdvanceClockSweeps(t *testing.T) {
	e := zktest.Start(t)
	client := open(t, e, 1)
	require.Equal(t, wire.OK, client.Do(wiretest.Create("/box", "", wire.ModeContainer)).Code)
	ttl := wire.CreateTTLRequest{Path: "/box/ttl", ACL: wire.OpenACL(), Mode: wire.ModeTTL, TTLMs: time.Hour.Milliseconds()}
	require.Equal(t, wire.OK, client.Do(wire.Part{Op: wire.OpCreateTTL, Body: ttl}).Code)
	e.AdvanceClock(30 * time.Minute)
	require.Len(t, e.Dump(), 2)
	e.AdvanceClock(31 * time.Minute)
	require.Empty(t, e.Dump())
}

func TestRefuseAndStarve(t *testing.T) {
	bubble(t, func(t *testing.T) {
		e := trio(t, zktest.InMemoryNetwork())
		client := open(t, e, 2)
		refusal := e.Refuse(client.Session)
		client.RequireClosed()
		_, answered := client.resume(e, 3)
		require.False(t, answered)
		require.Equal(t, 1, refusal.Hits())
		e.Release(refusal)
		client, answered = client.resume(e, 3)
		require.True(t, answered)
		require.Equal(t, 3, e.MemberOf(client.Session))

		client.Do(wiretest.Watch(wire.OpExists, "/watched"))
		starvation := e.Starve(client.Session)
		client.Send(wiretest.Mkdir("/unheard"))
		e.Seed(zktest.Tree{"/watched": ""})
		idle()
		require.Equal(t, 2, starvation.Hits())
		require.NotContains(t, e.Dump(), "/unheard")
		e.Release(starvation)
		client.RequireClosed()
	})
}

func TestTLS(t *testing.T) {
	e := trio(t, zktest.TLS())
	secure := func(config *tls.Config) (*session, bool) {
		s := &session{Conn: wiretest.Wrap(t, tls.Client(socket(t, e, 2), config)), t: t}
		return s, s.handshake(wire.ConnectRequest{})
	}
	alice, answered := secure(e.ClientTLS("alice"))
	require.True(t, answered)
	private := wire.CreateRequest{Path: "/hers", ACL: []wire.ACL{{Perms: wire.PermAll, Scheme: "x509", ID: "CN=alice"}}}
	require.Equal(t, wire.OK, alice.Do(wire.Part{Op: wire.OpCreate, Body: private}).Code)
	require.Equal(t, wire.OK, alice.Do(wiretest.Read(wire.OpGetData, "/hers")).Code)
	bob, answered := secure(e.ClientTLS("bob"))
	require.True(t, answered)
	require.Equal(t, wire.NoAuth, bob.Do(wiretest.Read(wire.OpGetData, "/hers")).Code)

	e.Once(zktest.Match{Op: zktest.OpExists}, zktest.Fail(zktest.NoAuth))
	require.Equal(t, wire.NoAuth, bob.Do(wiretest.Read(wire.OpExists, "/")).Code, "faults work above TLS")

	anonymous, foreign := e.ClientTLS("nobody"), e.ClientTLS("alice")
	anonymous.Certificates, foreign.Certificates = nil, zktest.Start(t, zktest.TLS()).ClientTLS("alice").Certificates
	for _, config := range []*tls.Config{anonymous, foreign} {
		_, answered = secure(config)
		require.False(t, answered)
	}
	require.False(t, dial(t, e, 2).handshake(wire.ConnectRequest{}))
	require.Len(t, e.Sessions(), 2)
}
