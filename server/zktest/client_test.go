package zktest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/server/zktest"
)

func TestANameOutlastsSessionsAndSparesOthers(t *testing.T) {
	for _, network := range [][]zktest.Option{nil, {zktest.InMemoryNetwork()}} {
		e := trio(t, network...)
		e.Always(zktest.Match{Client: "a"}, zktest.Fail(zktest.Throttled)) // before it has connected
		read := wiretest.Read(wire.OpExists, "/")
		for range 2 {
			a := openAs(t, e, "a")
			a.Expect(wire.Code(zktest.Throttled), read)
			require.Equal(t, "a", e.Sessions()[0].Client)
			e.ExpireSession(a.Session)
		}
		openAs(t, e, "b").Expect(wire.OK, read)
		open(t, e, 1).Expect(wire.OK, read)
	}
}

func TestAClientsDialerAndAddressesFollowTheMembers(t *testing.T) {
	e := trio(t, zktest.Reconfig())
	a, handshakes := e.Client("a"), e.Record(zktest.Match{Op: zktest.OpConnect})
	added := e.AddMember()
	require.Len(t, a.Addrs(), 4)
	require.NotSubset(t, e.Addrs(), a.Addrs()[:1])
	for _, addr := range []string{e.Addr(added), a.Addrs()[3]} {
		conn, err := a.Dial("tcp", addr, time.Minute)
		require.NoError(t, err)
		require.True(t, (&session{Conn: wiretest.Wrap(t, conn)}).handshake(wire.ConnectRequest{}))
	}
	for _, r := range e.AwaitRequests(handshakes, 2) {
		require.Equal(t, "a", r.Client)
		require.Equal(t, added, r.Member)
	}
}

func TestAClientIsCutOffBeforeAndAfterItConnects(t *testing.T) {
	zktest.Bubble(t, func(t *testing.T, e *zktest.Ensemble) {
		connected, refusal := openAs(t, e, "a"), e.Client("a").Refuse()
		connected.RequireClosed()
		require.False(t, dialAs(t, e, "a").handshake(wire.ConnectRequest{}))
		e.Release(refusal)

		a, starvation := openAs(t, e, "a"), e.Client("a").Starve()
		a.Send(wiretest.Mkdir("/a"))
		openAs(t, e, "b").create("/b", wire.ModePersistent)
		idle()
		e.Release(starvation)
		a.RequireClosed()
		require.Equal(t, zktest.Tree{"/b": ""}, e.Dump())
	})
}

func TestASlowClientKeepsItsPipeline(t *testing.T) {
	zktest.Bubble(t, func(t *testing.T, e *zktest.Ensemble) {
		slowness := e.Client("far").Slow(time.Second)
		timeOfAHundred := func(s *session) time.Duration {
			began := time.Now()
			for range 100 {
				s.Send(wiretest.Create("/n", "", wire.ModeSequential))
			}
			for range 100 {
				require.Equal(t, wire.OK, s.Receive().Code)
			}
			return time.Since(began)
		}
		far := openAs(t, e, "far")
		require.Equal(t, 2*time.Second, timeOfAHundred(far))
		require.Zero(t, timeOfAHundred(openAs(t, e, "near")))
		e.Release(slowness)
		require.Zero(t, timeOfAHundred(far))
	})
}

func TestAHeldEventHoldsBackTheRepliesBehindIt(t *testing.T) {
	zktest.Bubble(t, func(t *testing.T, e *zktest.Ensemble) {
		a, reads := openAs(t, e, "a"), e.Record(zktest.Match{Op: zktest.OpGetData})
		a.Expect(wire.NoNode, wiretest.Watch(wire.OpExists, "/x"))
		hold := e.Client("a").HoldEvents()
		e.Seed(zktest.Tree{"/x": "1"})
		e.Await(hold)
		a.Send(wiretest.Read(wire.OpGetData, "/x"))
		require.Equal(t, wire.XidPing, a.Do(wiretest.Bare(wire.OpPing)).Xid)
		idle()
		require.Zero(t, reads.Requests()[0].Answered)

		e.Release(hold)
		require.Equal(t, wire.XidEvent, a.Receive().Xid)
		require.Equal(t, wire.OK, a.Receive().Code)
	})
}
