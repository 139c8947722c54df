package zktest_test

import (
	"io/fs"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/server/zktest"
)

func TestMatchingByCountTestAndPart(t *testing.T) {
	e := zktest.Start(t)
	client := open(t, e, 1)
	requests := []wire.Part{
		wiretest.SetData("/a", "one", 1),
		wiretest.SetData("/a", "two", 2),
		wiretest.Multi(wiretest.Check("/a", 3), wiretest.Delete("/b", 4)),
		wiretest.SetData("/a", "three", 3),
	}
	isOdd := func(r zktest.Request) bool { return r.Version%2 == 1 }
	isLong := func(r zktest.Request) bool { return len(r.Data) > 3 }
	for match, want := range map[zktest.Match][]bool{
		{Op: zktest.OpSetData, Nth: 2}:            {false, true, false, true},
		{Part: zktest.OpDelete}:                   {false, false, true, false},
		{Part: zktest.OpDelete, Path: "/b"}:       {false, false, true, false},
		{Part: zktest.OpDelete, Path: "/a"}:       {false, false, false, false},
		zktest.Match{}.Where(isOdd):               {true, false, false, true},
		zktest.Match{Nth: 2}.Where(isOdd):         {false, false, false, true},
		zktest.Match{}.Where(isLong).Where(isOdd): {false, false, false, true},
	} {
		fault := e.Always(match, zktest.Fail(zktest.SystemError))
		var got []bool
		for _, q := range requests {
			got = append(got, client.Do(q).Code == wire.SystemError)
		}
		require.Equal(t, want, got, match.String())
		e.Release(fault)
	}
}

func TestARecordingHasWhatWasSaid(t *testing.T) {
	e := zktest.Start(t)
	client, recording, events := open(t, e, 1), e.Record(zktest.Match{}), e.Record(zktest.Match{Op: zktest.OpEvent})
	client.Expect(wire.OK, wiretest.Create("/a", "x", wire.ModeEphemeral), wiretest.Watch(wire.OpGetData, "/a"))
	client.Call(wiretest.Multi(wiretest.SetData("/a", "y", 0), wiretest.Delete("/a", 1)))

	requests := recording.Requests()
	require.Equal(t, zktest.Args{Data: []byte("x"), Flags: 1}, requests[0].Args)
	require.Equal(t, zktest.Args{Watch: true}, requests[1].Args)
	require.Equal(t, []zktest.Part{
		{Op: zktest.OpSetData, Path: "/a", Args: zktest.Args{Data: []byte("y")}},
		{Op: zktest.OpDelete, Path: "/a", Args: zktest.Args{Version: 1}},
	}, requests[2].Parts)
	require.Equal(t, "dataChanged", e.AwaitRequests(events, 1)[0].Event)
}

func TestCallbacksStandOnEitherSideOfTheWrite(t *testing.T) {
	e := trio(t)
	client, seen := open(t, e, 1), make(chan zktest.Tree, 2)
	look := func(zktest.Request) {
		tree, err := e.Cluster.Dump()
		assert.NoError(t, err)
		seen <- tree
	}
	e.Once(zktest.Match{Path: "/b"}, zktest.Before(look))
	e.Once(zktest.Match{Path: "/c"}, zktest.After(look))
	client.Send(wiretest.Mkdir("/a"), wiretest.Mkdir("/b"), wiretest.Mkdir("/c"), wiretest.Mkdir("/d"))
	for range 4 {
		require.Equal(t, wire.OK, client.Receive().Code)
	}
	require.Equal(t, zktest.Tree{"/a": ""}, <-seen)
	require.Equal(t, zktest.Tree{"/a": "", "/b": "", "/c": ""}, <-seen)
}

func TestACallbackCanWinARace(t *testing.T) {
	e := zktest.Start(t)
	e.Once(zktest.Match{Op: zktest.OpCreate}, zktest.Before(func(r zktest.Request) {
		assert.NoError(t, e.Cluster.Seed(zktest.Tree{r.Paths[0]: "first"}))
	}))
	open(t, e, 1).Expect(wire.NodeExists, wiretest.Mkdir("/a"))
}

func TestAHeldReplyIsOfAWriteThatIsApplied(t *testing.T) {
	zktest.Bubble(t, func(t *testing.T, e *zktest.Ensemble) {
		client, recording := open(t, e, 1), e.Record(zktest.Match{})
		hold := e.Once(zktest.Match{}, zktest.HoldReply())
		client.Send(wiretest.Mkdir("/a"))
		e.Await(hold)
		idle()
		require.Contains(t, e.Dump(), "/a")
		require.Zero(t, recording.Requests()[0].Answered)
		e.Release(hold)
		require.Equal(t, wire.OK, client.Receive().Code)
	})
}

func TestAFaultThatCannotHaveStruckIsToldOf(t *testing.T) {
	for want, match := range map[string]zktest.Match{
		`a fault never struck (drop: delete of "/a")`: {Op: zktest.OpDelete, Path: "/a"},
		`"a" is not a valid path`:                     {Path: "a"},
		`"/a//b" is not a valid path`:                 {Under: "/a//b"},
		"a connect has no path":                       {Op: zktest.OpConnect, Path: "/a"},
		"is sent without its number":                  {Op: zktest.OpCreate, Path: "/job-0000000001"},
		"only as the Part of a multi":                 {Op: zktest.OpCheck},
		"a multi has no getData":                      {Op: zktest.OpMulti, Part: zktest.OpGetData},
		"a multiRead has no create":                   {Op: zktest.OpMultiRead, Part: zktest.OpCreate},
		"does not lie under Under":                    {Op: zktest.OpCreate, Path: "/a", Under: "/b"},
	} {
		test := func(opts ...zktest.Option) string {
			return outputOf(t, func(t testing.TB) { zktest.Start(t, opts...).Once(match, zktest.Drop()) })
		}
		require.Contains(t, test(), want)
		require.NotContains(t, test(), "FAIL")
		require.Regexp(t, `FAIL: .*\Q`+want, test(zktest.Strict()))
	}
	require.Empty(t, outputOf(t, func(t testing.TB) {
		e := zktest.Start(t, zktest.Strict())
		e.Once(zktest.Match{Op: zktest.OpCreate, Path: "/"}, zktest.Fail(zktest.NoAuth))
		open(t, e, 1).Expect(wire.NoAuth, wiretest.Create("/", "", wire.ModeSequential))
	}))
}

func TestTestsThatShareAClusterHearOnlyOfTheirOwnFaults(t *testing.T) {
	c, err := zktest.Launch(zktest.Strict())
	require.NoError(t, err)
	_, err = c.Once(zktest.Match{Path: "/cluster"}, zktest.Drop())
	require.NoError(t, err)
	output := outputOf(t, func(t testing.TB) { c.For(t).Once(zktest.Match{Path: "/test"}, zktest.Drop()) })
	require.Equal(t, "FAIL: zktest: a fault never struck (drop: any request of \"/test\")\n", output)
	require.ErrorIs(t, errorOf(c.Record(zktest.Match{Path: "a"})), fs.ErrInvalid)
	require.ErrorIs(t, c.Disconnect(7), fs.ErrNotExist)
	require.EqualError(t, c.Close(), `a fault never struck (drop: any request of "/cluster")`)
}

func TestAwaitTree(t *testing.T) {
	bubble(t, func(t *testing.T) {
		output := outputOf(t, func(t testing.TB) {
			e := trio(t, zktest.InMemoryNetwork())
			e.Once(zktest.Match{}, zktest.Delay(5*time.Second))
			open(t, e, 2).Send(wiretest.Create("/a", "x", wire.ModePersistent))
			began := time.Now()
			require.Equal(t, zktest.Tree{"/a": "x"}, e.AwaitTree(func(tree zktest.Tree) bool { return len(tree) == 1 }))
			require.Equal(t, 5*time.Second, time.Since(began))
			e.AwaitTree(func(tree zktest.Tree) bool { return len(tree) == 2 })
		})
		require.Contains(t, output, `AwaitTree: waited 1m0s for the tree to pass the test; it is ["/a": "x"]`)
	})
}

func TestAwaitQuietOutlastsWorkButNotPings(t *testing.T) {
	zktest.Bubble(t, func(t *testing.T, e *zktest.Ensemble) {
		conn := stock(t, e, "a")
		e.Once(zktest.Match{Path: "/slow"}, zktest.Delay(30*time.Second))
		go func() {
			for _, path := range []string{"/a", "/slow", "/b"} {
				_, err := conn.Create(path, nil, 0, anyone)
				assert.NoError(t, err)
				time.Sleep(4 * time.Second)
			}
		}()
		e.AwaitQuiet(5 * time.Second)
		require.Len(t, e.Dump(), 3)
	})
}

func TestAFailedTestShowsEachClientsTimeline(t *testing.T) {
	bubble(t, func(t *testing.T) {
		output := outputOf(t, func(t testing.TB) {
			e := zktest.Start(t, zktest.InMemoryNetwork())
			a, b := openAs(t, e, "a"), openAs(t, e, "b")
			b.Expect(wire.NoNode, wiretest.Watch(wire.OpExists, "/x"), wiretest.Watch(wire.OpExists, "/x"))
			time.Sleep(time.Second)
			e.Once(zktest.Match{Client: "a"}, zktest.LoseReply())
			a.Send(wiretest.Create("/x", "\x1b[2J\n", wire.ModeEphemeral))
			idle()
			e.ExpireSession(a.Session)
			idle()
			t.Errorf("no")
		})
		require.Regexp(t, `zktest: what the clients did:
client "a":
     0.000s connect to member 1 → new session 0x\w+, timeout 1h0m0s
\Q     1.000s create "/x" data "\x1b[2J\n" ephemeral → "/x", but the reply never arrived   ◀ FAULT: lose the reply to: any request from client "a"
     1.000s disconnected
     2.000s the ensemble expires the session
client "b":\E
.*
\Q     0.000s exists "/x" with a watch → NoNode (2 times)
     1.000s event: created "/x"
`, output)
	})
}
