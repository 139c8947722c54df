package zktest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/server/zktest"
)

func TestAFailedRequestKeepsItsPlaceInLine(t *testing.T) {
	e := trio(t)
	client := open(t, e, 2)
	fault := e.Once(zktest.Match{Op: zktest.OpCreate, Path: "/b"}, zktest.Fail(zktest.QuotaExceeded))
	for _, path := range []string{"/a", "/b", "/c"} {
		client.Send(wiretest.As(wire.OpCreate2, wiretest.Mkdir(path)))
	}
	for i, want := range []wire.Code{wire.OK, wire.QuotaExceeded, wire.OK} {
		reply := client.Receive()
		require.Equal(t, []int32{int32(i + 1), int32(want)}, []int32{reply.Xid, int32(reply.Code)})
	}
	client.create("/b", wire.ModePersistent)
	require.Equal(t, 1, fault.Hits())
}

func TestWhatAMatchSelects(t *testing.T) {
	e := trio(t)
	first, second := open(t, e, 1), open(t, e, 2)
	multi := wiretest.Multi(wiretest.Mkdir("/x"), wiretest.SetData("/y", "", 0), wiretest.Delete("/a/b", 0))
	for match, want := range map[zktest.Match][]bool{
		{}:                                  {true, true, true, false},
		{Op: zktest.OpGetChildren}:          {true, false, false, false},
		{Op: zktest.OpPing}:                 {false, false, false, true},
		{Path: "/a/b"}:                      {false, false, true, false},
		{Under: "/a"}:                       {true, false, true, false},
		{Under: "/"}:                        {true, true, true, false},
		{Session: second.Session}:           {false, true, false, false},
		{Member: 1, Op: zktest.OpMulti}:     {false, false, true, false},
		{Member: 2, Session: first.Session}: {false, false, false, false},
	} {
		fault := e.Always(match, zktest.Fail(zktest.SystemError))
		require.Equal(t, want, []bool{
			first.Do(wiretest.Read(wire.OpGetChildren2, "/a")).Code == wire.SystemError,
			second.Do(wiretest.Read(wire.OpExists, "/ab")).Code == wire.SystemError,
			first.Do(multi).Code == wire.SystemError,
			first.Do(wiretest.Bare(wire.OpPing)).Code == wire.SystemError,
		}, match.String())
		e.Release(fault)
	}
}

func TestDropAndLoseReplyDifferOnlyAtTheServer(t *testing.T) {
	for action, want := range map[zktest.Action]zktest.Tree{zktest.Drop(): {}, zktest.LoseReply(): {"/a": ""}} {
		e := trio(t)
		client := open(t, e, 2)
		recording := e.Record(zktest.Match{})
		fault := e.Once(zktest.Match{Op: zktest.OpCreate}, action)
		client.Send(wiretest.Create("/a", "", wire.ModeEphemeral))
		e.Await(fault)
		client.RequireClosed()
		e.Settle()
		require.Equal(t, want, e.Dump())
		require.Zero(t, recording.Requests()[0].Answered)
		again, answered := client.resume(e, 3)
		require.True(t, answered)
		require.Equal(t, client.Session, again.Session)
	}
}

func TestALostHandshakeLeavesASessionBehind(t *testing.T) {
	e := zktest.Start(t)
	e.Once(zktest.Match{Op: zktest.OpConnect}, zktest.LoseReply())
	require.False(t, dial(t, e, 1).handshake(wire.ConnectRequest{}))
	require.Len(t, e.Sessions(), 1)
	require.Zero(t, e.Sessions()[0].Member)
}

func TestHeldRequestsAreRecordedAndPingsPass(t *testing.T) {
	e := zktest.Start(t)
	client := open(t, e, 1)
	recording := e.Record(zktest.Match{Op: zktest.OpCreate})
	hold := e.Once(zktest.Match{Path: "/a"}, zktest.Hold())
	for _, path := range []string{"/a", "/b", "/a"} {
		client.Send(wiretest.Mkdir(path))
	}
	require.Len(t, e.AwaitRequests(recording, 3), 3)
	require.Equal(t, wire.XidPing, client.Do(wiretest.Bare(wire.OpPing)).Xid)
	require.Empty(t, e.Dump())

	e.Release(hold)
	for range 3 {
		client.Receive()
	}
	client.create("/c", wire.ModePersistent)
	recording.Stop()
	client.create("/d", wire.ModePersistent)
	type summary struct {
		path       string
		code       zktest.Code
		concurrent int
	}
	var got []summary
	for _, r := range recording.Requests() {
		got = append(got, summary{r.Paths[0], r.Code, r.Concurrent})
	}
	require.Equal(t, []summary{{"/a", zktest.OK, 1}, {"/b", zktest.OK, 2}, {"/a", zktest.NodeExists, 3}, {"/c", zktest.OK, 1}}, got)
	require.Equal(t, 3, recording.MaxConcurrent())
}

func TestDelay(t *testing.T) {
	bubble(t, func(t *testing.T) {
		e := zktest.Start(t, zktest.InMemoryNetwork())
		client := open(t, e, 1)
		e.Always(zktest.Match{Op: zktest.OpCreate}, zktest.Delay(7*time.Second))
		began := time.Now()
		client.create("/a", wire.ModePersistent)
		require.Equal(t, 7*time.Second, time.Since(began))
	})
}

func TestLargeFramesAndWordsPassTheProxy(t *testing.T) {
	e := zktest.Start(t, zktest.MaxFrameSize(6<<20))
	client := open(t, e, 1)
	large := wire.CreateRequest{Path: "/large", Data: make([]byte, 5<<20), ACL: wire.OpenACL()}
	require.Equal(t, wire.OK, client.Do(wire.Part{Op: wire.OpCreate, Body: large}).Code)
	require.Greater(t, len(client.Do(wiretest.Read(wire.OpGetData, "/large")).Body), 5<<20)
	client.Write(wire.AppendInt32(nil, 7<<20))
	client.RequireClosed()
	require.Equal(t, "imok", dial(t, e, 1).Word("ruok"))
}

func TestEnforceQuota(t *testing.T) {
	t.Parallel()
	for want, opts := range map[wire.Code][]zktest.Option{wire.OK: nil, wire.QuotaExceeded: {zktest.EnforceQuota()}} {
		s := open(t, zktest.Start(t, opts...), 1)
		s.create("/a", wire.ModePersistent)
		for _, q := range wiretest.SetQuota("/a", "count=-1,bytes=-1=;countHardLimit=1") {
			require.Equal(t, wire.OK, s.Do(q).Code)
		}
		require.Equal(t, want, s.Do(wiretest.Mkdir("/a/b")).Code)
	}
}
