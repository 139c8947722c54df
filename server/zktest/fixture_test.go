package zktest_test

import (
	"flag"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server/zktest"
)

var fixtures = flag.Int("fixtures", 30, "how many ensembles TestManyAtOnce runs")

func TestManyAtOnce(t *testing.T) {
	var started, done sync.WaitGroup
	started.Add(*fixtures)
	for i := range *fixtures {
		done.Go(func() {
			c, err := zktest.Launch(zktest.Members(1+2*(i%2)), zktest.Patience(10*time.Minute))
			started.Done()
			if !assert.NoError(t, err) {
				return
			}
			started.Wait()
			own := zktest.Tree{"/id": fmt.Sprint(i)}
			assert.NoError(t, c.Seed(own))
			tree, err := c.Dump()
			assert.NoError(t, err)
			assert.Equal(t, own, tree)
			assert.NoError(t, c.Close())
		})
	}
	done.Wait()
}

func TestAFailureSaysWhatItWaitedForAndShowsTheLogs(t *testing.T) {
	bubble(t, func(t *testing.T) {
		require.Empty(t, outputOf(t, func(t testing.TB) { trio(t, zktest.InMemoryNetwork()) }))
		output := outputOf(t, func(t testing.TB) {
			e := trio(t, zktest.InMemoryNetwork())
			e.Stop(2, 3)
			e.Leader()
		})
		require.Contains(t, output, "zktest: Leader: waited 1m0s for a leader\n\tmember 1: no quorum of intact voters is in reach")
		require.Contains(t, output, "member 2: stopped")
		require.Contains(t, output, `msg=leading member=1`)
	})
}

func TestCleanupFindsMembersThatCannotAgree(t *testing.T) {
	bubble(t, func(t *testing.T) {
		output := outputOf(t, func(t testing.TB) {
			e := trio(t, zktest.InMemoryNetwork())
			e.Seed(zktest.Tree{"/a": "1"})
			e.Isolate(1)
			e.Wipe(2, 3)
			e.Restart(2, 3) // and they found a second history
		})
		require.Contains(t, output, "zktest: Close: with all faults lifted: waited 1m0s for member 1 to sync")
	})
}

func TestMisuseIsNamed(t *testing.T) {
	c := zktest.Start(t).Cluster
	launch := func(opts ...zktest.Option) error { return errorOf(zktest.Launch(opts...)) }
	for want, err := range map[string]error{
		"needs a voter":             launch(zktest.Members(0)),
		"address already in use":    launch(zktest.Members(2), zktest.ClientAddrs("127.0.0.1:0", c.Addrs()[0])),
		"must be in order":          launch(zktest.SessionTimeouts(time.Hour, time.Second)),
		"needs SASLUsers":           launch(zktest.RequireSASL()),
		"there is no member 2":      c.Crash(1, 2),
		"no member is named":        c.Stop(),
		"named twice":               c.Partition([]int{1}, []int{1}),
		"has not connected yet":     c.ExpireSession(0),
		"cannot go back":            c.AdvanceClock(-time.Second),
		`"a" is not a valid path`:   c.Seed(zktest.Tree{"a": ""}),
		`"nap" is not a step`:       errorOf(c.HoldAt(1, "nap")),
		"not a kind of request":     errorOf(c.Once(zktest.Match{Op: "get"}, zktest.Drop())),
		"the action does nothing":   errorOf(c.Once(zktest.Match{}, zktest.Fail(zktest.OK))),
		"needs the Reconfig option": errorOf(c.AddMember()),
		"name cannot be empty":      errorOf(c.Client("")),
		"an event has no reply":     errorOf(c.Once(zktest.Match{Op: zktest.OpEvent}, zktest.LoseReply())),
		"a create has no parts":     errorOf(c.Record(zktest.Match{Op: zktest.OpCreate, Part: zktest.OpCreate})),
		"it counts from 1":          errorOf(c.Record(zktest.Match{Nth: -1})),
		"given to Where is nil":     errorOf(c.Record(zktest.Match{}.Where(nil))),
		"there is no session 0x7":   c.Disconnect(7),
		"Jobs is an option of":      launch(zktest.Jobs(2)),
		"needs the TLS option":      errorOf(c.ClientTLS("alice")),
	} {
		require.ErrorContains(t, err, want)
	}
	require.NoError(t, c.Close())
	require.ErrorContains(t, c.Restart(1), "closed")
}

func errorOf[T any](_ T, err error) error { return err }

// BenchmarkStartToFirstWrite leaves Close out of the time.
func BenchmarkStartToFirstWrite(b *testing.B) {
	for _, members := range []int{1, 3} {
		b.Run(fmt.Sprintf("members=%d", members), func(b *testing.B) {
			for b.Loop() {
				e := zktest.Start(b, zktest.Members(members))
				client := open(b, e, 1)
				client.create("/a", wire.ModePersistent)
				b.StopTimer()
				client.Close()
				require.NoError(b, e.Close())
				b.StartTimer()
			}
		})
	}
}
