package server_test

import (
	"context"
	"net"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/memnet"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/server"
)

// startThree returns the leader first.
func startThree(t *testing.T, base server.Config) (servers []*server.Server) {
	t.Helper()
	for _, c := range ensemble(t, 3, base) {
		servers = append(servers, start(t, c))
	}
	for _, s := range servers {
		serving(t, s)
	}
	leader := slices.IndexFunc(servers, func(s *server.Server) bool { return s.Status().Mode == server.ModeLeader })
	servers[0], servers[leader] = servers[leader], servers[0]
	return servers
}

func TestShutdownAppliesExactlyTheWritesThatItAnswers(t *testing.T) {
	for name, stopped := range map[string]int{"leader": 0, "follower": 1} {
		t.Run(name, func(t *testing.T) {
			servers := startThree(t, server.Config{ElectionGrace: patience})
			bystander, writer := open(t, dial(t, servers[2])), open(t, dial(t, servers[stopped]))
			bystander.Expect(wire.OK, wiretest.Create("/q", "", wire.ModePersistent))
			write := wiretest.Create("/q/n", "", wire.ModeSequential)
			writer.Send(slices.Repeat([]wire.Part{write}, 100)...)

			// The writer sends to the last, so the server closes a socket with input unread.
			answered, ended := 0, make(chan error, 1)
			for reply, ok := writer.Next(); ok; reply, ok = writer.Next() {
				require.Equal(t, wire.OK, reply.Code)
				if answered++; answered == 200 {
					go func() { ended <- servers[stopped].Shutdown(t.Context()) }()
				}
				writer.Send(write)
			}
			writer.Close()
			require.NoError(t, <-ended)

			bystander.Expect(wire.OK, wiretest.OnPath(wire.OpSync, "/"))
			children := wire.NewReader(bystander.Expect(wire.OK, wiretest.Read(wire.OpGetChildren, "/q")).Body)
			require.EqualValues(t, answered, children.Int32())
			require.Equal(t, stopped == 0, servers[2].Status().KeptConnections > 0)
			require.ErrorIs(t, servers[stopped].WaitServing(t.Context()), server.ErrClosed)
		})
	}
}

func TestALeaderHandsOverBeforeItStops(t *testing.T) {
	log, handedOver := watchLog("it yields to member")
	servers := startThree(t, server.Config{Logger: log})
	create(t, connect(t, servers[1]), "/a", "1")
	require.NoError(t, servers[0].Shutdown(t.Context()))
	require.Len(t, handedOver, 1)
	require.Equal(t, "1", get(t, connect(t, serving(t, servers[2])), "/a"))
}

func TestShutdownEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network := &memnet.Network{}
		s := serving(t, startBubbled(t, network, server.Config{}))
		connect := func() (net.Conn, error) { return network.DialContext(t.Context(), "tcp", s.ClientAddr().String()) }
		socket, err := connect()
		require.NoError(t, err)
		deaf := open(t, wiretest.Wrap(t, socket))
		deaf.Expect(wire.OK, wiretest.Create("/large", string(make([]byte, 1<<19)), wire.ModePersistent))
		deaf.Send(slices.Repeat([]wire.Part{wiretest.Read(wire.OpGetData, "/large")}, 20)...)
		synctest.Wait()

		const limit = 3 * time.Second
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		defer cancel()
		var result atomic.Value
		go func() { result.Store(s.Shutdown(ctx)) }()
		synctest.Wait()
		status := s.Status()
		require.False(t, status.Serving)
		require.Equal(t, "shutting down", status.Waiting)
		_, err = connect()
		require.Error(t, err)

		time.Sleep(limit)
		synctest.Wait()
		require.ErrorIs(t, result.Load().(error), context.DeadlineExceeded)
		<-s.Done()
	})
}

func TestALeaderThatCannotKeepItsClientsAnswersThemBeforeItHandsOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network := &memnet.Network{}
		base := server.Config{Members: make([]server.Member, 2), DialPeer: network.DialContext}
		configs := make([]server.Config, len(base.Members))
		for i := range configs {
			listener, err := network.Listen("127.0.0.1:0")
			require.NoError(t, err)
			base.ID, base.PeerListener = int64(i+1), listener
			base.Members[i] = server.Member{ID: base.ID, Host: "127.0.0.1", PeerPort: listener.Addr().(*net.TCPAddr).Port, ElectionPort: 1}
			configs[i] = base
		}
		startBubbled(t, network, configs[0])
		leader := serving(t, startBubbled(t, network, configs[1]))
		require.Equal(t, server.ModeLeader, leader.Status().Mode)
		socket, err := network.DialContext(t.Context(), "tcp", leader.ClientAddr().String())
		require.NoError(t, err)
		slow := open(t, wiretest.Wrap(t, socket))
		slow.Expect(wire.OK, wiretest.Create("/large", string(make([]byte, 1<<19)), wire.ModePersistent))
		const reads = 8
		// The sync keeps the reads back until all are taken.
		slow.Send(append([]wire.Part{wiretest.OnPath(wire.OpSync, "/")}, slices.Repeat([]wire.Part{wiretest.Read(wire.OpGetData, "/large")}, reads)...)...)
		synctest.Wait()

		ended := make(chan error)
		go func() { ended <- leader.Shutdown(t.Context()) }()
		time.Sleep(3 * time.Second)
		answered := 0
		for _, ok := slow.Next(); ok; _, ok = slow.Next() {
			answered++
		}
		slow.Close()
		require.NoError(t, <-ended)
		require.Equal(t, 1+reads, answered)
	})
}

type countingListener struct {
	net.Listener
	closes atomic.Int32
}

func (l *countingListener) Close() error {
	l.closes.Add(1)
	return l.Listener.Close()
}

func TestAnEmbeddersListenersAreClosedOnce(t *testing.T) {
	c := ensemble(t, 3, server.Config{})[0]
	clients, peers := &countingListener{Listener: listen(t)}, &countingListener{Listener: c.PeerListener}
	c.ClientListener, c.PeerListener = clients, peers
	require.NoError(t, start(t, c).Shutdown(t.Context()))
	require.Equal(t, []int32{1, 1}, []int32{clients.closes.Load(), peers.closes.Load()})
}
