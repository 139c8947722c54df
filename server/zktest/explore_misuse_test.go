package zktest_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/server/zktest"
)

func readsOnce(t testing.TB, e *zktest.Ensemble) { onLostReply(func(testing.TB, error) {})(t, e) }

func TestAScenarioMayEndASessionThatAFaultHasEnded(t *testing.T) {
	report, _ := explored(t, func(t testing.TB, e *zktest.Ensemble) {
		conn := stock(t, e, "a")
		require.NoError(t, persist(func() error { return errorOf(conn.Sync("/")) }))
		session := conn.SessionID()
		_, _, _ = conn.Exists("/")
		require.NoError(t, persist(func() error { return errorOf(conn.Sync("/")) }))
		e.ExpireSession(session)
	}, zktest.Replay("expiry:a:exists:/:1"))
	require.Empty(t, report.Findings)
	require.Equal(t, 1, report.Inconclusive)
}

func TestARequestThatTheScenarioHoldsIsNotApplied(t *testing.T) {
	report, _ := explored(t, func(t testing.TB, e *zktest.Ensemble) {
		hold := e.Always(zktest.Match{Op: zktest.OpCreate}, zktest.Hold())
		conn := stock(t, e, "a")
		require.NoError(t, persist(func() error { return errorOf(conn.Sync("/")) }))
		created := make(chan error, 1)
		go func() { created <- errorOf(conn.Create("/a", nil, 0, anyone)) }()
		e.AwaitQuiet(time.Second)
		require.Empty(t, e.Dump())
		e.Release(hold)
		require.NoError(t, <-created)
	}, zktest.OnlyFaults("lost-reply"))
	require.Empty(t, report.Findings)
	require.Equal(t, 2, report.Points)
	require.Equal(t, []string{"requests that the scenario's own faults took are not explored"}, report.Notes)
}

func TestAReplayGoesOnToTheTestsNextExploration(t *testing.T) {
	t.Setenv("ZKTEST_REPLAY", "drop:b:create:/b:1")
	output := outputOf(t, func(t testing.TB) {
		zktest.Explore(t, readsOnce, zktest.InMemoryNetwork())
		zktest.Explore(t, func(t testing.TB, e *zktest.Ensemble) {
			_, _ = stock(t, e, "b").Create("/b", nil, 0, anyone)
			t.Error("the bug")
		}, zktest.InMemoryNetwork())
	})
	require.Contains(t, output, "the bug")
}

func TestALoneMemberCannotReplayAChangeOfLeader(t *testing.T) {
	_, output := explored(t, readsOnce, zktest.Members(1), zktest.Replay("leader-change:a:create:/a:1"))
	require.Contains(t, output, "FAIL: zktest: Explore: a leader can change only among two")
}

func TestExploreInsideABubbleIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		output := outputOf(t, func(spy testing.TB) { zktest.Explore(timed{spy, t.Deadline}, readsOnce) })
		require.Contains(t, output, "FAIL: zktest: Explore: it cannot run inside a synctest bubble")
	})
}

// timed gives a spy the Deadline of a testing.T.
type timed struct {
	testing.TB
	deadline func() (time.Time, bool)
}

func (t timed) Deadline() (time.Time, bool) { return t.deadline() }

func TestARunUnderWayEndsBeforeTheTestTimesOut(t *testing.T) {
	t.Parallel()
	soon := func() (time.Time, bool) { return time.Now().Add(time.Second), true }
	stuck := func(testing.TB, *zktest.Ensemble) { <-t.Context().Done() }
	output := outputOf(t, func(t testing.TB) {
		zktest.Explore(timed{t, soon}, stuck, zktest.Members(1), zktest.RunTimeout(time.Hour))
	})
	require.Contains(t, output, "FAIL: zktest: Explore: no fault struck before the test's timeout came near")
}

func TestAnAssertionIsAFailureWhateverItSays(t *testing.T) {
	for headline, kind := range map[string]string{
		"AssertionError: doubled after the connection was lost":                           "failure",
		"assert 'session expired' == 'held'":                                              "failure",
		"java.lang.AssertionError: the session has expired, and the lock is still held":   "failure",
		"AssertionFailedError: Unexpected exception thrown: ConnectionLossException":      "unhandled",
		"KeeperException$ConnectionLossException: KeeperErrorCode = ConnectionLoss for /": "unhandled",
	} {
		report, err := zktest.Search(t.Context(), func(_ context.Context, c *zktest.Cluster) error {
			conn, _, err := zk.Connect(c.Addrs(), time.Minute, zk.WithLogger(quiet{}))
			if err != nil {
				return err
			}
			defer conn.Close()
			if _, _, err = conn.Exists("/"); errors.Is(err, zk.ErrConnectionClosed) {
				return fmt.Errorf("%s\n%w", headline, err)
			}
			return err
		}, zktest.Replay("lost-reply::exists:/:1"))
		require.NoError(t, err)
		require.Equal(t, kind, report.Findings[0].Kind, headline)
	}
}
