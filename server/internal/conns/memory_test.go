package conns_test

import (
	"bytes"
	"log/slog"
	"net"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/memnet"
	"github.com/zkd/zkd/internal/wire"
	. "github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/server"
	"github.com/zkd/zkd/server/internal/conns"
	"github.com/zkd/zkd/server/internal/node"
	"github.com/zkd/zkd/server/internal/replica"
)

// The limits of a cramped server, and a value that overfills both a socket and the allowance.
const (
	shrinkage   = 128
	maxRequests = 64 << 20 / shrinkage
	maxStalled  = 448 << 20 / shrinkage
	maxReplies  = 256 << 20 / shrinkage
	maxUnsent   = 512 << 20 / shrinkage
	large       = 600_000
)

// cramped is a server on a fake clock, with little memory for its clients.
type cramped struct {
	*node.Node
	t       *testing.T
	network memnet.Network
	addr    string
}

// inCramped also checks that all memory is given back once the clients have left.
func inCramped(t *testing.T, test func(*testing.T, *cramped)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &cramped{t: t}
		l, err := s.network.Listen("127.0.0.1:0")
		require.NoError(t, err)
		plan, err := node.Config[server.Member]{
			InMemory: true, ClientListener: l, FourLetterWords: []string{"*"}, Logger: slog.New(slog.NewTextHandler(t.Output(), nil)),
		}.Plan()
		require.NoError(t, err)
		s.Node, err = plan.Start()
		require.NoError(t, err)
		s.addr = l.Addr().String()
		s.Conns.Shrink(shrinkage)
		t.Cleanup(func() { require.NoError(t, s.Close()) })
		t.Cleanup(func() {
			require.Zero(t, s.settled().Connections)
			requests, replies, unsent := s.Conns.Held()
			require.Equal(t, []int64{0, 0, 0}, []int64{requests, replies, unsent})
		})
		require.NoError(t, s.WaitServing(t.Context()))
		test(t, s)
	})
}

func (s *cramped) settled() (status conns.Status) {
	synctest.Wait()
	s.Conns.Observe(func(_ *replica.Replica, now conns.Status) { status = now })
	return status
}

func (s *cramped) dial() net.Conn {
	conn, err := s.network.DialContext(s.t.Context(), "tcp", s.addr)
	require.NoError(s.t, err)
	return conn
}

func (s *cramped) openFor(timeout time.Duration) *Conn {
	c := Wrap(s.t, s.dial())
	_, answered := c.Handshake(wire.ConnectRequest{TimeoutMs: int32(timeout.Milliseconds())})
	require.True(s.t, answered)
	return c
}

func (s *cramped) open() *Conn { return s.openFor(40 * time.Second) }

// crowd opens connections, each of which sends the requests and reads nothing.
func (s *cramped) crowd(size int, requests ...wire.Part) (all []*Conn) {
	for range size {
		c := s.open()
		c.Send(requests...)
		all = append(all, c)
		synctest.Wait()
	}
	return all
}

func getRoot() wire.Part { return Read(wire.OpGetData, "/") }

func TestReadsBehindAWriteWaitForTheClient(t *testing.T) {
	const reads = 9 // more than maxUnsent
	for name, first := range map[string]wire.Part{"write": setRoot(large), "sync": OnPath(wire.OpSync, "/")} {
		t.Run(name, func(t *testing.T) {
			inCramped(t, func(t *testing.T, s *cramped) {
				c := s.open()
				c.Do(setRoot(large))
				c.Send(slices.Concat([]wire.Part{first}, slices.Repeat([]wire.Part{getRoot()}, reads), []wire.Part{setRoot(0)})...)
				require.Greater(t, s.settled().Outstanding, reads/2)
				require.Equal(t, wire.OK, c.Receive().Code)
				for range reads {
					require.Greater(t, len(c.Receive().Body), large)
				}
				require.Equal(t, wire.OK, c.Receive().Code)
			})
		})
	}
}

func TestLargeRepliesTakeTurns(t *testing.T) {
	inCramped(t, func(t *testing.T, s *cramped) {
		other := s.open()
		other.Do(setRoot(large))
		crowd := s.crowd(16, getRoot())
		_, replies, _ := s.Conns.Held()
		require.InDelta(t, maxReplies+large/2, replies, large/2)

		began := time.Now()
		other.Expect(wire.OK, Create("/small", strings.Repeat("x", 10_000), wire.ModePersistent), Read(wire.OpGetData, "/small"))
		for _, c := range crowd {
			require.Greater(t, len(c.Receive().Body), large)
		}
		require.Zero(t, time.Since(began))
	})
}

func TestLongAnswersToWordsTakeTurns(t *testing.T) {
	inCramped(t, func(t *testing.T, s *cramped) {
		s.open().Do(Watch(wire.OpExists, "/"+strings.Repeat("x", large)))
		var askers []*Conn
		for range 8 {
			askers = append(askers, Wrap(t, s.dial()))
			askers[len(askers)-1].Write([]byte("wchc"))
			synctest.Wait()
		}
		require.InDelta(t, maxReplies+large/2, s.settled().UnsentBytes, large/2)
		began := time.Now()
		require.Equal(t, "imok", Wrap(t, s.dial()).Word("ruok"))
		for _, c := range askers {
			require.Greater(t, len(c.Rest()), large)
		}
		require.Zero(t, time.Since(began))
	})
}

func TestSmallRepliesOfACrowdTakeTurnsToo(t *testing.T) {
	inCramped(t, func(t *testing.T, s *cramped) {
		const size, reads = 100_000, 6
		other := s.open()
		other.Do(setRoot(size))
		crowd := s.crowd(16, slices.Repeat([]wire.Part{getRoot()}, reads)...)
		other.Expect(wire.OK, Bare(wire.OpPing), Read(wire.OpExists, "/"))
		var readers sync.WaitGroup
		for _, c := range crowd {
			readers.Go(func() {
				for range reads {
					c.Receive()
				}
			})
		}
		readers.Wait()
	})
}

func TestThoseWhoDoNotReadMakeWayForThoseWhoDo(t *testing.T) {
	inCramped(t, func(t *testing.T, s *cramped) {
		reader := s.open()
		reader.Do(setRoot(large))
		s.crowd(2, getRoot())
		time.Sleep(20 * time.Second)
		require.Equal(t, 3, s.settled().Connections, "they are in nobody's way")

		s.crowd(4, getRoot())
		began := time.Now()
		require.Greater(t, len(reader.Do(getRoot()).Body), large)
		require.InDelta(t, 5, time.Since(began).Seconds(), 1)
		require.Equal(t, 7, s.settled().Tree.Sessions)
	})
}

// burst makes events of 10,000 bytes each for those who watch recursively.
func burst(writer *Conn, events int) {
	path := "/" + strings.Repeat("x", 10_000)
	writer.Do(Mkdir(path))
	for range events - 1 {
		writer.Expect(wire.OK, SetData(path, "", wire.AnyVersion))
	}
}

func TestOnlyTheWatcherFurthestBehindIsClosed(t *testing.T) {
	inCramped(t, func(t *testing.T, s *cramped) {
		const events = maxUnsent / 10_000 / 3
		writer, early, late := s.open(), s.open(), s.open()
		early.Expect(wire.OK, AddWatch("/", wire.WatchRecursive))
		burst(writer, 2*events)
		late.Expect(wire.OK, AddWatch("/", wire.WatchRecursive))
		require.Equal(t, 3, s.settled().Connections)
		burst(writer, events+1)
		require.Equal(t, 2, s.settled().Connections)
		for range events {
			require.Equal(t, wire.XidEvent, late.Receive().Xid)
		}
	})
}

func TestAWatcherThatLagsLivesAsLongAsItPings(t *testing.T) {
	inCramped(t, func(t *testing.T, s *cramped) {
		const events = 100
		writer, watcher := s.open(), s.openFor(4*time.Second)
		watcher.Expect(wire.OK, AddWatch("/", wire.WatchRecursive))
		burst(writer, events)
		writer.Expect(wire.OK, Bare(wire.OpCloseSession))
		for range events / 5 {
			watcher.Send(Bare(wire.OpPing))
			time.Sleep(2 * time.Second)
			watcher.Receive()
		}
		require.Equal(t, 1, s.settled().Tree.Sessions)
		for range events / 5 {
			time.Sleep(time.Second / 4)
			watcher.Receive()
		}
		require.Zero(t, s.settled().Tree.Sessions, "that its socket takes events is no sign of life")
	})
}

func TestAClientThatTakesItsRepliesSlowlyLives(t *testing.T) {
	inCramped(t, func(t *testing.T, s *cramped) {
		s.openFor(4*time.Second).Expect(wire.OK, setRoot(1_000_000))
		socket := s.dial()
		c := Wrap(t, socket)
		c.Handshake(wire.ConnectRequest{TimeoutMs: 4000})
		c.Send(getRoot(), getRoot())
		for piece, read := make([]byte, 50_000), 0; read < 1_000_000; {
			time.Sleep(time.Second)
			c.Send(Bare(wire.OpPing)) // which the server does not read
			n, err := socket.Read(piece)
			require.NoError(t, err)
			read += n
		}
		require.Equal(t, 1, s.settled().Tree.Sessions)
	})
}

func TestAClientThatSendsARequestSlowlyLives(t *testing.T) {
	for _, size := range []int{1000, large} {
		inCramped(t, func(t *testing.T, s *cramped) {
			c := s.openFor(4 * time.Second)
			for piece := range slices.Chunk(request(setRoot(size)), size/10) {
				time.Sleep(time.Second)
				c.Write(piece)
			}
			require.Equal(t, wire.OK, c.Receive().Code)
		})
	}
}

// trickle opens a connection that sends most of a large request, and then a byte now and then.
func (s *cramped) trickle() {
	c := s.open()
	go func() {
		c.Write(request(setRoot(large))[:large-100])
		for range 6 {
			time.Sleep(900 * time.Millisecond)
			c.Write([]byte{0})
		}
	}()
	synctest.Wait()
}

func TestLargeRequestsTakeTurns(t *testing.T) {
	inCramped(t, func(t *testing.T, s *cramped) {
		s.trickle()
		waiting := s.open()
		flood(waiting, request(setRoot(large)), 1)
		s.open().Expect(wire.OK, setRoot(1))
		requests, _, _ := s.Conns.Held()
		require.InDelta(t, large, requests, 100)
		require.Greater(t, large, maxRequests)

		require.Equal(t, wire.OK, waiting.Receive().Code)
		require.Equal(t, 3, s.settled().Connections, "the one that trickles has made way, and lives")
		time.Sleep(6 * time.Second)
	})
}

// One thread that serves many sessions may begin all their requests before it ends any.
func TestRequestsThatWaitForEachOtherAreAllAnswered(t *testing.T) {
	inCramped(t, func(t *testing.T, s *cramped) {
		frame := request(setRoot(large))
		all := s.crowd(maxStalled/large + 1)
		for _, c := range all {
			c.Write(frame[:len(frame)-1])
		}
		for _, c := range all {
			c.Write(frame[len(frame)-1:])
		}
		for _, c := range all {
			require.Equal(t, wire.OK, c.Receive().Code)
		}
	})
}

func TestStalledRequestsAreClosedWhenTheirMemoryIsFull(t *testing.T) {
	inCramped(t, func(t *testing.T, s *cramped) {
		const size = maxStalled/large + 2
		frame := request(setRoot(large))
		for _, c := range s.crowd(size) {
			go c.Write(frame[:len(frame)-1])
			synctest.Wait()
		}
		// It waits for longer than its session's timeout, and cannot ping meanwhile.
		waiting, began := s.openFor(4*time.Second), time.Now()
		flood(waiting, frame, 1)
		require.Equal(t, wire.OK, waiting.Receive().Code)
		require.Greater(t, time.Since(began), 4*time.Second)
		require.Less(t, s.settled().Connections, size)
	})
}

func TestAnIdleConnectionKeepsNoLargeBuffer(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	inCramped(t, func(t *testing.T, s *cramped) {
		const clients = 10
		frame := request(wire.Part{Op: wire.OpPing, Body: Raw(bytes.Repeat([]byte{0}, 1_000_000))})
		before := heap()
		for range clients {
			c := s.open()
			c.Write(frame)
			c.Receive()
		}
		synctest.Wait()
		require.Less(t, (heap()-before)/clients, 700_000, "the network in memory keeps up to 512 KiB itself")
	})
}
