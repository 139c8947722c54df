package conns_test

import (
	"context"
	"net"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/memnet"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/server"
)

func TestFrameSize(t *testing.T) {
	inBubble(t, server.Config{}, func(t *testing.T, s bubbled) {
		const limit = 1<<20 - 1
		overhead := len(request(setRoot(0))) - 4
		require.Equal(t, wire.OK, s.open().Do(setRoot(limit-overhead)).Code)
		for _, length := range []int32{limit + 1, -1, 0} {
			client := s.open()
			flood(client, wire.AppendInt32(request(wiretest.Bare(wire.OpPing)), length), 1)
			require.Equal(t, wire.XidPing, client.Receive().Xid, "what came before is answered")
			client.RequireClosed()
		}
		require.Equal(t, 4, s.settled().Sessions)

		stranger := s.dial()
		flood(stranger, wire.AppendInt32(nil, 5000), 1)
		began := time.Now()
		stranger.RequireClosed()
		require.Zero(t, time.Since(began), "a handshake has a limit of its own")
	})
}

func TestALengthAloneAllocatesNothing(t *testing.T) {
	inBubble(t, server.Config{MaxFrameSize: 64 << 20}, func(t *testing.T, s bubbled) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for range 10 {
			flood(s.open(), wire.AppendInt32(nil, 64<<20), 2)
		}
		require.Equal(t, 10, s.settled().Connections)
		runtime.ReadMemStats(&after)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(16<<20))
	})
}

func TestConnectionCaps(t *testing.T) {
	for _, config := range []server.Config{{MaxConnsPerAddr: 2}, {MaxConns: 2}} {
		inBubble(t, config, func(t *testing.T, s bubbled) {
			first, second := s.open(), s.open()
			require.False(t, tryOpen(s.dial()))
			require.Equal(t, wire.OK, first.Do(setRoot(1)).Code)
			second.Close()
			require.Equal(t, 1, s.settled().Connections)
			s.open()
		})
	}
}

func TestAHandshakeMustFinish(t *testing.T) {
	inBubble(t, server.Config{}, func(t *testing.T, s bubbled) {
		established := s.open()
		for _, sent := range []string{"", "ru", "\x00\x00\x00\x2d\x00"} {
			began, client := time.Now(), s.dial()
			flood(client, []byte(sent), 1)
			client.RequireClosed()
			require.Equal(t, 10*time.Second, time.Since(began))
		}
		require.Equal(t, wire.OK, established.Do(setRoot(1)).Code)
	})
}

func TestAClientThatDoesNotReadIsNotRead(t *testing.T) {
	inBubble(t, server.Config{}, func(t *testing.T, s bubbled) {
		const requests, size = 100, 100_000
		slow, other := s.open(), s.open()
		other.Do(setRoot(size))
		flood(slow, request(wiretest.Read(wire.OpGetData, "/")), requests)
		require.Less(t, s.settled().Received, uint64(20))
		require.Equal(t, wire.OK, other.Do(setRoot(size)).Code)
		for range requests {
			require.Greater(t, len(slow.Receive().Body), size)
		}

		flood(slow, request(wiretest.Read(wire.OpGetData, "/")), requests)
		time.Sleep(time.Minute)
		require.Zero(t, s.settled().Connections, "its session expires, and it cannot hold on to the socket")
	})
}

// stalling is a link that can be kept from carrying anything.
type stalling struct {
	net.Conn
	turn chan struct{} // full while it is stalled
}

func (c stalling) Write(b []byte) (int, error) {
	c.turn <- struct{}{}
	<-c.turn
	return c.Conn.Write(b)
}

func TestRequestsInFlightAreBounded(t *testing.T) {
	for name, c := range map[string]struct{ clients, size, requests, most int }{
		"by count":       {1, 1, 5000, 2048},
		"by bytes":       {1, 1 << 19, 20, 8},
		"for the server": {24, 1 << 19, 9, 128 + 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, stall, release := stallablePair(t)
				var clients []*wiretest.Conn
				for range c.clients {
					clients = append(clients, s.open())
				}
				idle := s.open()
				stall()
				for _, client := range clients {
					flood(client, request(wiretest.As(wire.OpDelete, setRoot(c.size))), c.requests) // surplus bytes are not logged
				}
				outstanding := s.settled().Outstanding
				require.Equal(t, wire.OK, idle.Do(wiretest.Read(wire.OpExists, "/")).Code)
				release()
				require.LessOrEqual(t, outstanding, c.most)
				require.GreaterOrEqual(t, outstanding, c.most*3/4)
				for _, client := range clients {
					for range c.requests {
						client.Receive()
					}
				}
			})
		})
	}
}

// stallablePair returns the leader of two, whose follower can be kept from acknowledging.
func stallablePair(t *testing.T) (leader bubbled, stall, release func()) {
	t.Helper()
	network := &memnet.Network{}
	turn := make(chan struct{}, 1)
	stall, release = func() { turn <- struct{}{} }, func() { <-turn }
	members := []server.Member{{ID: 1, Host: "127.0.0.1", PeerPort: 2881}, {ID: 2, Host: "127.0.0.1", PeerPort: 2882}}
	var pair []bubbled
	for i, addr := range []string{"127.0.0.1:2881", "127.0.0.1:2882"} {
		l, err := network.Listen(addr)
		require.NoError(t, err)
		pair = append(pair, startBubbled(t, network, server.Config{
			ID: int64(i + 1), Members: members, PeerListener: l,
			DialPeer: func(ctx context.Context, kind, addr string) (net.Conn, error) {
				conn, err := network.DialContext(ctx, kind, addr)
				return stalling{conn, turn}, err
			},
		}))
	}
	for _, s := range pair {
		if s.serving().Status().Mode == server.ModeLeader {
			leader = s
		}
	}
	return leader, stall, release
}

// FuzzClientBytes sends anything after a handshake. The server must stay up and let go of the connection.
func FuzzClientBytes(f *testing.F) {
	f.Add(request(setRoot(3)))
	f.Add(wire.AppendRequest(nil, wire.XidEvent, wire.OpSync, nil))
	f.Add(append(request(wiretest.Multi(setRoot(1))), request(wiretest.Bare(wire.OpCloseSession))...))
	f.Fuzz(func(t *testing.T, sent []byte) {
		inBubble(t, server.Config{ExtendedTypes: true, Reconfig: true, SASLUsers: map[string]string{}}, func(t *testing.T, s bubbled) {
			client := s.open()
			flood(client, sent, 1)
			client.Rest()
			client.Close()
			status := s.settled()
			require.True(t, status.Serving)
			require.Zero(t, status.Connections+status.Watches)
		})
	})
}
