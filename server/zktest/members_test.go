package zktest_test

import (
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/server/zktest"
)

func modes(e *zktest.Ensemble) (modes []string) {
	for _, id := range e.IDs() {
		modes = append(modes, e.Status(id).Mode)
	}
	return modes
}

func TestOneMemberIsStandalone(t *testing.T) {
	e := zktest.Start(t)
	require.Equal(t, []string{"standalone"}, modes(e))
	require.Equal(t, e.Addr(1), e.ConnectString())
	e.Seed(zktest.Tree{"/a/b": "old", "/c": "3"})
	e.Seed(zktest.Tree{"/a/b": "new", "/c/d": "4"})
	e.PowerCut(1)
	e.Restart(1)
	require.Equal(t, zktest.Tree{"/a": "", "/a/b": "new", "/c": "3", "/c/d": "4"}, e.Dump())
}

func TestAStoppedMemberKeepsItsAddress(t *testing.T) {
	e := zktest.Start(t)
	addr := e.Addr(1)
	e.Stop(1)
	_, err := net.Listen("tcp", addr)
	require.Error(t, err)
	require.False(t, dial(t, e, 1).handshake(wire.ConnectRequest{}))
	e.Restart(1)
	require.Equal(t, addr, e.Addr(1))
	open(t, e, 1).create("/a", wire.ModePersistent)
}

func TestAnyVoterCanBeElected(t *testing.T) {
	e := zktest.Start(t, zktest.Members(5))
	client := open(t, e, 1)
	client.create("/mine", wire.ModeEphemeral)
	for _, id := range []int{1, 4, 2, 2, 5, 3} {
		e.Elect(id)
		require.Equal(t, id, e.Leader())
		require.Len(t, e.Followers(), 4)
	}
	again, answered := client.resume(e, 2)
	require.True(t, answered)
	require.Equal(t, []zktest.Session{{ID: again.Session, Timeout: sessionTimeout, Member: 2, Ephemerals: []string{"/mine"}}}, e.Sessions())
}

func TestAcknowledgedWritesOutliveEveryKindOfEnd(t *testing.T) {
	for name, end := range map[string]func(*zktest.Ensemble, ...int){
		"stop": (*zktest.Ensemble).Stop, "crash": (*zktest.Ensemble).Crash, "power cut": (*zktest.Ensemble).PowerCut,
	} {
		t.Run(name, func(t *testing.T) {
			e := trio(t)
			open(t, e, 2).create("/a", wire.ModePersistent)
			e.Snapshot(2)
			end(e, 1)
			require.NotEqual(t, 1, e.Leader())
			open(t, e, 3).create("/b", wire.ModePersistent)
			end(e, 2, 3)
			require.NotZero(t, e.Disk(2).Snapshot)
			e.Restart(1, 2)
			require.Equal(t, zktest.Tree{"/a": "", "/b": ""}, e.DumpMember(1))
		})
	}
}

func TestARealFolderOutlivesTheEnsemble(t *testing.T) {
	dir := zktest.Dir(t.TempDir())
	first := trio(t, dir)
	first.Seed(zktest.Tree{"/a": "1"})
	first.Snapshot(2)
	first.Wipe(3)
	require.ErrorContains(t, first.Cluster.PowerCut(1), "real disk")
	require.NoError(t, first.Close())
	require.Equal(t, zktest.Tree{"/a": "1"}, trio(t, dir).DumpMember(3))
}

func TestAPausedLeaderIsReplaced(t *testing.T) {
	bubble(t, func(t *testing.T) {
		e := trio(t, zktest.InMemoryNetwork())
		client := open(t, e, 1)
		began := time.Now()
		e.Pause(1)
		require.NotEqual(t, 1, e.Leader())
		require.Less(t, time.Since(began), time.Second)

		reads := e.Record(zktest.Match{})
		client.Send(wiretest.Read(wire.OpExists, "/"))
		e.Seed(zktest.Tree{"/a": "1"})
		idle()
		require.Zero(t, reads.Requests()[0].Answered)
		e.Resume(1)
		require.Equal(t, "follower", e.Status(1).Mode)
		require.Equal(t, zktest.Tree{"/a": "1"}, e.DumpMember(1))
	})
}

func TestPartitions(t *testing.T) {
	e := zktest.Start(t, zktest.Members(5))
	e.Elect(1)
	client := open(t, e, 2)
	e.Partition([]int{1, 2})
	require.Equal(t, []string{"", ""}, modes(e)[:2])
	client.RequireClosed()
	e.Seed(zktest.Tree{"/a": "1"})
	require.Empty(t, e.DumpMember(1))

	e.Isolate(5)
	require.Equal(t, make([]string, 5), modes(e))
	e.Partition([]int{1, 2, 3}, []int{4, 5})
	require.Equal(t, 3, e.Leader())
	e.Heal()
	require.Len(t, e.Followers(), 4)
	require.Equal(t, zktest.Tree{"/a": "1"}, e.DumpMember(1))
}

func TestSilenceIsNoticedOnlyByItsLength(t *testing.T) {
	bubble(t, func(t *testing.T) {
		e := trio(t, zktest.InMemoryNetwork(), zktest.PeerTimeout(5*time.Second))
		epoch := e.Status(1).Epoch
		e.Silence(1, 3)
		e.Seed(zktest.Tree{"/a": "1"})
		idle()
		require.True(t, e.Status(3).Serving)
		require.Empty(t, e.DumpMember(3), "it serves stale reads")
		before := len(e.Trace())
		e.Heal()
		require.Equal(t, zktest.Tree{"/a": "1"}, e.DumpMember(3))
		require.Len(t, e.Trace(), before, "the bytes were only late")

		began := time.Now()
		e.Silence(2, 1)
		e.Silence(3, 1)
		e.AwaitStatus(1, func(s zktest.Status) bool { return !s.Serving })
		require.InDelta(t, 5, time.Since(began).Seconds(), 0.6)
		require.Greater(t, e.Status(e.Leader()).Epoch, epoch)
	})
}

func TestADelayedLinkSlowsWrites(t *testing.T) {
	bubble(t, func(t *testing.T) {
		e := trio(t, zktest.InMemoryNetwork())
		client := open(t, e, 2)
		e.DelayLink(2, 1, 300*time.Millisecond)
		began := time.Now()
		client.create("/a", wire.ModePersistent)
		require.GreaterOrEqual(t, time.Since(began), 300*time.Millisecond)
		e.Heal()
		began = time.Now()
		client.create("/b", wire.ModePersistent)
		require.Zero(t, time.Since(began))
	})
}

func TestObserversServeAndDoNotCount(t *testing.T) {
	e := trio(t, zktest.Observers(2))
	require.Equal(t, []string{"leader", "follower", "follower", "observer", "observer"}, modes(e))
	require.ErrorContains(t, e.Cluster.Elect(4), "not a voter")
	e.Stop(3, 5)
	open(t, e, 4).create("/a", wire.ModePersistent)
	e.Restart(5)
	require.Equal(t, zktest.Tree{"/a": ""}, e.DumpMember(5))
	e.Stop(2)
	require.Equal(t, make([]string, 5), modes(e), "three of five run, but one of three voters")
}

func TestMembersComeAndGo(t *testing.T) {
	e := zktest.Start(t, zktest.Reconfig())
	data := zktest.Tree{"/a": "1"}
	e.Seed(data)
	require.Equal(t, []int{2, 3, 4}, []int{e.AddMember(), e.AddMember(), e.AddObserver()})
	e.Elect(1)
	e.RemoveMember(1)
	require.Equal(t, []int{2, 3, 4}, e.IDs())
	require.Equal(t, "observer", e.Status(4).Mode)

	e.PowerCut(2, 3, 4)
	e.Restart(2, 3, 4)
	require.Equal(t, data, e.Dump())
	body := wire.NewReader(open(t, e, 4).Do(wiretest.Read(wire.OpGetData, "/zookeeper/config")).Body)
	require.Regexp(t, `^server.2=.*participant;`+e.Addr(2)+`\nserver.3=.*\nserver.4=.*observer;.*\nversion=\w+$`, body.String())

	e.RemoveMember(3)
	require.ErrorContains(t, e.Cluster.RemoveMember(2), "BadArguments")
	require.Equal(t, 2, e.Leader())
}

func TestReadOnlyMode(t *testing.T) {
	e := trio(t, zktest.ReadOnlyMode())
	e.Seed(zktest.Tree{"/a": "1"})
	e.Isolate(1)
	require.Equal(t, "ro", e.Command(1, "isro"))
	require.Contains(t, e.Command(1, "srvr"), "\nREAD-ONLY mode")
	require.False(t, dial(t, e, 1).handshake(wire.ConnectRequest{}))

	reader := dial(t, e, 1)
	require.True(t, reader.handshake(wire.ConnectRequest{ReadOnly: true, HasReadOnly: true}))
	require.True(t, reader.ReadOnly)
	require.Equal(t, wire.OK, reader.Do(wiretest.Read(wire.OpGetData, "/a")).Code)
	require.Equal(t, wire.NotReadOnly, reader.Do(wiretest.Mkdir("/b")).Code)
	e.Heal()
	reader.RequireClosed()
	require.Equal(t, "rw", e.Command(1, "isro"))
}

func TestAnEnsembleGrowsUnderTLS(t *testing.T) {
	t.Parallel()
	e := zktest.Start(t, zktest.Reconfig(), zktest.TLS())
	e.Seed(zktest.Tree{"/a": "1"})
	require.Equal(t, []int{2, 3, 4}, []int{e.AddMember(), e.AddMember(), e.AddObserver()})
	e.Stop(1)
	require.Contains(t, []int{2, 3}, e.Leader())
	require.Equal(t, zktest.Tree{"/a": "1"}, e.DumpMember(4))
}

func TestElectionGraceKeepsClientsThatTheDefaultCloses(t *testing.T) {
	bubble(t, func(t *testing.T) {
		harsh, gentle := trio(t, zktest.InMemoryNetwork()), trio(t, zktest.InMemoryNetwork(), zktest.ElectionGrace(time.Second))
		closed, kept := open(t, harsh, 1), open(t, gentle, 1)
		for _, e := range []*zktest.Ensemble{harsh, gentle} {
			e.Elect(2)
			e.Crash(2)
		}
		closed.RequireClosed()
		kept.create("/a", wire.ModeEphemeral)

		gentle.Crash(3)
		began := time.Now()
		kept.RequireClosed()
		require.InDelta(t, time.Second, time.Since(began), float64(100*time.Millisecond))
	})
}

// go-zookeeper hangs up two thirds of its timeout after it last heard anything, which is when its
// next ping falls due. So it survives only if the ping that was held is answered.
func TestAStockClientsPingIsAnsweredAfterTheHold(t *testing.T) {
	bubble(t, func(t *testing.T) {
		const timeout = 12 * time.Second
		const pingInterval, margin = timeout / 3, timeout / 24
		e := trio(t, zktest.InMemoryNetwork(), zktest.ElectionGrace(timeout))
		var read, written atomic.Int64
		conn, events, err := zk.Connect([]string{e.Addr(2)}, timeout, zk.WithLogger(quiet{}),
			zk.WithDialer(func(network, addr string, limit time.Duration) (net.Conn, error) {
				socket, err := e.Dial(network, addr, limit)
				return metered{socket, &read, &written}, err
			}))
		require.NoError(t, err)
		defer idle()
		defer conn.Close()
		for (<-events).State != zk.StateHasSession {
		}

		time.Sleep(pingInterval - margin)
		e.Crash(1, 3)
		read.Store(0)
		written.Store(0)
		time.Sleep(2 * margin)
		require.Positive(t, written.Load(), "no ping fell inside the hold")
		require.Zero(t, read.Load())

		e.Restart(3)
		e.Settle()
		synctest.Wait()
		require.Positive(t, read.Load())
		time.Sleep(2 * timeout)
		require.Empty(t, events)
	})
}

type metered struct {
	net.Conn
	read, written *atomic.Int64
}

func (m metered) Read(b []byte) (int, error) {
	n, err := m.Conn.Read(b)
	m.read.Add(int64(n))
	return n, err
}

func (m metered) Write(b []byte) (int, error) {
	m.written.Add(int64(len(b)))
	return m.Conn.Write(b)
}
