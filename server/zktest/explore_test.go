package zktest_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/server/zktest"
)

func TestItFindsTheOrphanOfGoZookeepersLock(t *testing.T) {
	report, output := explored(t, func(t testing.TB, e *zktest.Ensemble) {
		lock := zk.NewLock(stock(t, e, "worker"), "/lock", anyone)
		if err := errors.Join(persist(lock.Lock), persist(lock.Unlock)); err != nil {
			t.Skip(err)
		}
		require.Equal(t, zktest.Tree{"/lock": ""}, e.Dump())
	}, zktest.RunTimeout(time.Minute))
	require.Len(t, report.Findings, 1)
	f := report.Findings[0]
	require.Equal(t, "hang", f.Kind)
	require.Contains(t, f.Message, "zk.(*Lock).Lock")
	require.Equal(t, "lost-reply:worker:getChildren:/lock:1", f.Replay)
	require.Equal(t, []string{`client "worker", at getChildren "/lock": the request was applied, but the connection broke before the reply`}, f.Faults)
	require.Contains(t, f.Timeline, "but the reply never arrived   ◀ FAULT: lost-reply")
	require.Contains(t, output, "Repeats: 3 of 3 times\nReplay: ZKTEST_REPLAY="+f.Replay+" go test -run '^"+t.Name()+"$'")
	require.Regexp(t, `7 points: \d+ passed, 3 failed, [1-9]\d* inconclusive \(\d+ runs in .* a second\)`, output)
	require.Empty(t, report.Unreached, "the lock's random names must not matter")
}

// addOne is correct but for the flaw that it is given: it leaves a mark by which to tell its own write.
func addOne(checksOwnMark func(attempt int) bool) scenario {
	return func(t testing.TB, e *zktest.Ensemble) {
		e.Seed(zktest.Tree{"/tally": ""})
		conn := stock(t, e, "worker")
		attempt := 0
		require.NoError(t, persist(func() error {
			attempt++
			tally, stat, err := conn.Get("/tally")
			if err != nil || checksOwnMark(attempt) && strings.Contains(string(tally), "w") {
				return err
			}
			if _, err = conn.Set("/tally", append(tally, 'w'), stat.Version); errors.Is(err, zk.ErrBadVersion) {
				return zk.ErrConnectionClosed // an earlier attempt has arrived late
			}
			return err
		}))
		require.Equal(t, "w", e.Dump()["/tally"])
	}
}

func TestACorrectProgramNeverFails(t *testing.T) {
	report := zktest.Explore(t, addOne(func(int) bool { return true }), zktest.InMemoryNetwork(), zktest.MaxFaults(2), zktest.MaxRuns(60))
	require.Equal(t, 60, report.Passed+len(report.Unreached))
	require.Greater(t, report.Passed, 45)
	require.Positive(t, report.Left)
	require.Positive(t, report.Redundant)
}

func TestItFindsABugThatTakesTwoFaults(t *testing.T) {
	forgetful := addOne(func(attempt int) bool { return attempt == 2 })
	only := zktest.OnlyFaults("drop", "lost-reply")
	report, _ := explored(t, forgetful, only)
	require.Empty(t, report.Findings)

	report, _ = explored(t, forgetful, only, zktest.MaxFaults(3))
	require.Len(t, report.Findings, 1)
	f := report.Findings[0]
	require.Len(t, f.Faults, 2)
	require.Regexp(t, `^explore_test.go:\d+: \n\tError: +\tNot equal`, f.Message)

	again, _ := explored(t, forgetful, zktest.Replay(f.Replay))
	require.Equal(t, 1, again.Runs)
	require.Equal(t, f.Faults, again.Findings[0].Faults)
}

func TestItFindsAWatchThatIsNotSetAgain(t *testing.T) {
	report, _ := explored(t, func(t testing.TB, e *zktest.Ensemble) {
		conn := stock(t, e, "watcher")
		var changed <-chan zk.Event
		require.NoError(t, persist(func() (err error) {
			_, _, changed, err = conn.ExistsW("/go")
			return err
		}))
		e.Seed(zktest.Tree{"/go": ""})
		if event := <-changed; event.Type != zk.EventNodeCreated {
			t.Fatal("the signal was missed")
		}
	})
	require.Len(t, report.Findings, 1)
	require.ElementsMatch(t, []string{"expiry:watcher:event:/go:1", "long-outage:watcher:event:/go:1"}, report.Findings[0].Schedules)
}

// A holder that stops when its connection breaks is as careful as ZooKeeper lets anyone be.
func TestNobodyHearsOfAnExpiryBeforeItsVictimHasLostItsConnection(t *testing.T) {
	report := zktest.Explore(t, func(t testing.TB, e *zktest.Ensemble) {
		var holding atomic.Bool
		client := e.Client("holder")
		holder, _, err := zk.Connect(client.Addrs(), 10*time.Second, zk.WithDialer(client.Dial), zk.WithLogger(quiet{}),
			zk.WithEventCallback(func(event zk.Event) {
				if event.State == zk.StateDisconnected {
					time.Sleep(20 * time.Millisecond)
					holding.Store(false)
				}
			}))
		require.NoError(t, err)
		defer holder.Close()
		holding.Store(true)
		if _, err := holder.Create("/lock", nil, zk.FlagEphemeral, anyone); err != nil {
			t.Skip(err)
		}
		_, _, freed, err := stock(t, e, "waiter").ExistsW("/lock")
		if err != nil {
			t.Skip(err)
		}
		go func() { _, _, _ = holder.Get("/work") }()
		select {
		case event := <-freed:
			require.False(t, event.Type == zk.EventNodeDeleted && holding.Load(), "two holders")
		case <-time.After(time.Minute):
		}
	}, zktest.InMemoryNetwork(), zktest.OnlyFaults("expiry", "long-outage"))
	require.GreaterOrEqual(t, report.Passed, 2)
}

func TestWhatEachFaultDoesToAWrite(t *testing.T) {
	type effect struct {
		applied, sameSession, sameLeader bool
		took                             time.Duration
	}
	for fault, want := range map[string]effect{
		"drop":              {false, true, true, 0},
		"lost-reply":        {true, true, true, 0},
		"expiry":            {false, false, true, 0},
		"lost-reply-expiry": {true, false, true, 0},
		"leader-change":     {true, true, false, 0},
		"short-outage":      {false, true, true, 9 * time.Second},
		"long-outage":       {false, false, true, 11 * time.Second},
	} {
		zktest.Explore(t, func(t testing.TB, e *zktest.Ensemble) {
			conn := stock(t, e, "a")
			session, leader, began := sessionOf(t, conn), e.Leader(), time.Now()
			time.Sleep(3 * time.Second) // almost time for a ping
			_, err := conn.Create("/a", nil, 0, anyone)
			require.Error(t, err, fault)
			require.NoError(t, persist(func() error { return errorOf(conn.Sync("/")) }))
			require.InDelta(t, 3+want.took.Seconds()+1, time.Since(began).Seconds(), 1.1, fault) // the client may pause for a second
			require.Equal(t, want, effect{len(e.Dump()) == 1, conn.SessionID() == session, e.Leader() == leader, want.took}, fault)
		}, zktest.InMemoryNetwork(), zktest.Replay(fault+":a:create:/a:1"))
	}
}

// onLostReply is a scenario that does something else if its one write fails.
func onLostReply(react func(testing.TB, error)) scenario {
	return func(t testing.TB, e *zktest.Ensemble) {
		conn := stock(t, e, "a")
		require.NoError(t, persist(func() error { return errorOf(conn.Sync("/")) }))
		if _, err := conn.Create("/a", nil, 0, anyone); err != nil {
			react(t, err)
		}
	}
}

func TestEveryWayToEndIsAResult(t *testing.T) {
	var cleaned atomic.Int32
	for name, c := range map[string]struct {
		react      func(testing.TB, error)
		kind, says string
	}{
		"fatal":       {func(t testing.TB, _ error) { t.Log("before"); t.Fatal("wrong") }, "failure", `^explore_test.go:\d+: before\nexplore_test.go:\d+: wrong$`},
		"panic":       {func(testing.TB, error) { panic("oops") }, "panic", `^panic: oops\n +explore_test.go:\d+, `},
		"deadlock":    {func(t testing.TB, _ error) { <-t.Context().Done(); t.Error("too late") }, "hang", `^the run was still going after 20s\n +explore_test.go:\d+, .*\n.*onLostReply.*\n.*$`},
		"cleanup":     {func(t testing.TB, _ error) { t.Cleanup(func() { t.Fatal("late") }) }, "failure", "late"},
		"setenv":      {func(t testing.TB, _ error) { t.Setenv("A", "b") }, "failure", "call it before Explore"},
		"other error": {func(t testing.TB, _ error) { require.NoError(t, zk.ErrNodeExists) }, "failure", "node already exists"},
		"empty node": {func(t testing.TB, _ error) {
			require.NoError(t, json.NewDecoder(strings.NewReader("")).Decode(new(int)))
		}, "failure", "EOF"},
		"outer skip":  {func(testing.TB, error) { runtime.Goexit() }, "failure", "the outer test's t"},
		"no error":    {func(t testing.TB, err error) { require.NoError(t, err) }, "unhandled", "connection closed"},
		"fatal error": {func(t testing.TB, err error) { t.Fatalf("create: %v", err) }, "unhandled", "create: zk: connection closed"},
		"must":        {func(_ testing.TB, err error) { panic(err) }, "unhandled", "panic: zk: connection closed"},
	} {
		cleaned.Store(0)
		report, _ := explored(t, func(t testing.TB, e *zktest.Ensemble) {
			t.Cleanup(func() { cleaned.Add(1) })
			onLostReply(c.react)(t, e)
		}, zktest.OnlyFaults("lost-reply"), zktest.Members(1), zktest.RunTimeout(20*time.Second))
		require.Len(t, report.Findings, 1, name)
		require.Equal(t, c.kind, report.Findings[0].Kind, name)
		require.Regexp(t, c.says, report.Findings[0].Message, name)
		require.Equal(t, report.Runs, int(cleaned.Load()), name)
	}
}

func TestRealBugsComeBeforeUnhandledErrors(t *testing.T) {
	report, output := explored(t, func(t testing.TB, e *zktest.Ensemble) {
		conn := stock(t, e, "a")
		_, _, err := conn.Get("/")
		require.NoError(t, err)
		require.NoError(t, persist(func() error { return errorOf(conn.Create("/a", nil, 0, anyone)) }))
	}, zktest.OnlyFaults("lost-reply"))
	require.Len(t, report.Findings, 2)
	require.Regexp(t, `(?s)Found a failure, in 1 run:.*node already exists.*Only the injected error, in .*connection closed`, output)
}

func TestALoopWithoutAPauseIsAHang(t *testing.T) {
	report, _ := explored(t, func(t testing.TB, e *zktest.Ensemble) {
		conn := stock(t, e, "a")
		for t.Context().Err() == nil {
			_, _, _ = conn.Exists("/")
		}
	}, zktest.Replay("none"), zktest.Members(1), zktest.WithMostSteps(100))
	require.Contains(t, report.Findings[0].Message, "still going after 100 requests")
}

func TestAFrozenClockIsAHang(t *testing.T) {
	var mu sync.Mutex
	mu.Lock()
	ended := make(chan struct{})
	report, _ := explored(t, func(t testing.TB, _ *zktest.Ensemble) {
		defer close(ended)
		mu.Lock()
		defer mu.Unlock()
	}, zktest.Replay("none"), zktest.Members(1), zktest.WithFrozenAfter(10*time.Millisecond))
	mu.Unlock()
	<-ended
	require.Contains(t, report.Findings[0].Message, "the fake clock has stood still")
	require.Contains(t, report.String(), "end its retry loops with t.Context()")
}

func TestAPointThatIsNotReachedIsNotPassed(t *testing.T) {
	var runs atomic.Int32
	fickle := func(t testing.TB, e *zktest.Ensemble) {
		conn := stock(t, e, "a")
		if sessionOf(t, conn); runs.Add(1) <= 2 {
			_, _, _ = conn.Get("/early")
		}
	}
	report, output := explored(t, fickle, zktest.OnlyFaults("expiry"))
	require.Equal(t, []string{"expiry:a:getData:/early:1"}, report.Unreached)
	require.Zero(t, report.Passed)
	require.Contains(t, output, "not tested: 1 schedule whose run never came to the point")
	require.Contains(t, output, "FAIL: zktest: Explore: no fault struck")

	_, output = explored(t, fickle, zktest.Replay(report.Unreached[0]))
	require.Contains(t, output, "FAIL: zktest: Explore: the run did not reach every point")
}

func TestWhatLeavesNothingToExploreIsNamed(t *testing.T) {
	reads := onLostReply(func(testing.TB, error) {})
	for want, c := range map[string]struct {
		scenario scenario
		opt      zktest.Option
	}{
		"fails without a fault":          {func(t testing.TB, e *zktest.Ensemble) { reads(t, e); t.Fatal("no") }, zktest.Jobs(1)},
		"gives up without a fault":       {func(t testing.TB, _ *zktest.Ensemble) { t.SkipNow() }, zktest.Jobs(1)},
		"each needs the fixture's dial":  {func(testing.TB, *zktest.Ensemble) {}, zktest.Jobs(1)},
		"a fault never struck":           {func(t testing.TB, e *zktest.Ensemble) { reads(t, e); e.Once(zktest.Match{Path: "/b"}, zktest.Drop()) }, zktest.Strict()},
		"no fault struck":                {reads, zktest.OnlyFaults("missed-event")},
		"must be at least 1":             {reads, zktest.MaxFaults(0)},
		"needs a voter":                  {reads, zktest.Members(0)},
		`"nap" is not a fault: they are`: {reads, zktest.OnlyFaults("nap")},
		`"drop" is not of the form`:      {reads, zktest.Replay("drop")},
	} {
		_, output := explored(t, c.scenario, c.opt)
		require.Regexp(t, `(?ms)^FAIL: zktest: Explore: .*\Q`+want, output)
	}
}

func TestOverTCPWithUnnamedClientsAndLongSessions(t *testing.T) {
	dir := t.TempDir()
	var report zktest.Report
	outputOf(t, func(t testing.TB) {
		report = zktest.Explore(t, func(t testing.TB, e *zktest.Ensemble) {
			e.Seed(zktest.Tree{"/jobs": ""})
			conn, _, err := zk.Connect(e.Addrs(), time.Hour, zk.WithLogger(quiet{}))
			require.NoError(t, err)
			defer conn.Close()
			name := fmt.Sprintf("/jobs/%x-", rand.Uint64())
			require.NoError(t, persist(func() error { return errorOf(conn.Create(name, nil, zk.FlagSequence, anyone)) }))
			for _, s := range e.Sessions() {
				require.Equal(t, 4*time.Second, s.Timeout)
			}
			require.Len(t, e.Dump(), 2)
		}, zktest.OnlyFaults("drop", "lost-reply"), zktest.Dir(dir))
	})
	require.Len(t, report.Findings, 1)
	require.Equal(t, []string{"lost-reply::create:/jobs/+-:1"}, report.Findings[0].Schedules)
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestSearchGroupsByTheFirstLine(t *testing.T) {
	var progress atomic.Int32
	report, err := zktest.Search(t.Context(), func(_ context.Context, c *zktest.Cluster) error {
		conn, _, err := zk.Connect(c.Addrs(), time.Minute, zk.WithLogger(quiet{}))
		if err != nil {
			return err
		}
		defer conn.Close()
		if err := persist(func() error { return errorOf(conn.Sync("/")) }); err != nil {
			return err
		}
		for path, meaning := range map[string]error{"/a": errors.New("wrong"), "/b": errors.New("wrong"), "/c": zktest.ErrInconclusive} {
			if _, _, err := conn.Exists(path); err != nil {
				return fmt.Errorf("session %#x: %w\n%s: %w", conn.SessionID(), meaning, path, err)
			}
		}
		return nil
	}, zktest.OnlyFaults("lost-reply"), zktest.Progress(func(zktest.Report) { progress.Add(1) }))
	require.NoError(t, err)
	require.Equal(t, []int{2, 2, 1, 5}, []int{report.Passed, report.Failed, report.Inconclusive, int(progress.Load())})
	require.Len(t, report.Findings, 1)
	require.Equal(t, "failure", report.Findings[0].Kind)
}

// The members tick through every fake second of an outage, so a day's would take real minutes.
func TestABubbleGrantsNoLongerSessionThanApache(t *testing.T) {
	zktest.Explore(t, func(t testing.TB, e *zktest.Ensemble) {
		conn, _, err := zk.Connect(e.Addrs(), 24*time.Hour, zk.WithDialer(e.Client("a").Dial), zk.WithLogger(quiet{}))
		require.NoError(t, err)
		defer conn.Close()
		sessionOf(t, conn)
		require.Equal(t, 40*time.Second, e.Sessions()[0].Timeout)
	}, zktest.InMemoryNetwork(), zktest.Replay("none"))
}
