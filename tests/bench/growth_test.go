package bench

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
	"github.com/zkd/zkd/internal/wire"
)

// BenchmarkGrowth prints rows of: job, microseconds per item at a tenth of the
// size and at full size, and their ratio, which is 1 if the cost is linear.
func BenchmarkGrowth(b *testing.B) {
	grow(b, "nodes", "a write among 1,000,000 znodes", 1_000_000, writeAmongNodes)
	grow(b, "queue", "a put or take in a queue of 500,000", 500_000, useQueue)
	grow(b, "sessions", "opening one of 10,000 sessions", 10_000, openSessions)
	grow(b, "watches", "setting and dropping one of 1,000,000 watches", 1_000_000, setWatches)
	grow(b, "ephemerals", "expiring one of a session's 100,000 ephemerals", 100_000, expireEphemerals)
	grow(b, "values", "writing a kilobyte of a 1 MB value", 1000, writeValues)
	b.Run("snap", snapUnderWrites)
	b.Run("slow", slowFollower)
}

// A job returns the milliseconds that one item took.
func grow(b *testing.B, name, job string, size int, measure func(*testing.B, int) float64) {
	b.Run(name, func(b *testing.B) {
		small, large := 1000*measure(b, size/10), 1000*measure(b, size)
		fmt.Printf("| %-50s | %8.3g | %8.3g | %5.2f |\n", job, small, large, large/small)
	})
}

func standalone(b *testing.B) *cluster { return startCluster(b, procs.Zkd, 1, smallTree) }

func writeAmongNodes(b *testing.B, nodes int) float64 {
	c := startCluster(b, procs.Zkd, 1, nodes)
	defer c.Kill()
	return 1000 / c.rate(4*round, 0)
}

func useQueue(b *testing.B, length int) float64 {
	c := standalone(b)
	defer c.Kill()
	s, put := open(b, c.Addrs()[0]), create("/queue/item-", persistentSequential)
	require.NoError(b, s.call(create("/queue", persistent)))
	c.each(length, func(int) []byte { return put })
	const steps = 200_000
	return millis(func() {
		_, err := s.pipeline(inFlight, upTo(steps, func(i int) []byte {
			if i%2 == 0 {
				return put
			}
			return remove(fmt.Sprintf("/queue/item-%010d", i/2))
		}))
		require.NoError(b, err)
	}) / steps
}

func openSessions(b *testing.B, count int) float64 {
	c := standalone(b)
	defer c.Kill()
	return millis(func() { openMany(b, c.Addrs(), count) }) / float64(count)
}

func setWatches(b *testing.B, count int) float64 {
	c := startCluster(b, procs.Zkd, 1, count/10)
	defer c.Kill()
	sessions := openMany(b, c.Addrs(), 10)
	return millis(func() {
		inParallel(b, sessions, func(_ int, s *session) error {
			if _, err := s.pipeline(inFlight, upTo(c.nodes, func(i int) []byte { return get(c.path(i), true) })); err != nil {
				return err
			}
			if err := s.call(wire.AppendRequest(nil, 0, wire.OpCloseSession, nil)); err != nil {
				return err
			}
			_ = s.readFrame() // ends with the connection, which is after its watches are gone
			return nil
		})
	}) / float64(count)
}

// expireEphemerals times a close, which is the same txn that an expiry proposes.
func expireEphemerals(b *testing.B, count int) float64 {
	c := standalone(b)
	defer c.Kill()
	owner := open(b, c.Addrs()[0])
	_, err := owner.pipeline(inFlight, upTo(count, func(i int) []byte { return create(fmt.Sprint("/p0/e", i), ephemeral) }))
	require.NoError(b, err)
	return millis(func() { require.NoError(b, owner.call(wire.AppendRequest(nil, 0, wire.OpCloseSession, nil))) }) / float64(count)
}

func writeValues(b *testing.B, kilobytes int) float64 {
	c := standalone(b)
	defer c.Kill()
	const total = 300_000
	s, write := open(b, c.Addrs()[0]), set(c.path(0), 1000*kilobytes)
	return millis(func() {
		_, err := s.pipeline(4, upTo(total/kilobytes, func(int) []byte { return write }))
		require.NoError(b, err)
	}) / total
}

// withoutFollower returns the cluster as its other members' clients see it.
func withoutFollower(c *cluster, follower *procs.Member) *cluster {
	rest, ensemble := *c, *c.Ensemble
	ensemble.Members = nil
	for _, m := range c.Members {
		if m != follower {
			ensemble.Members = append(ensemble.Members, m)
		}
	}
	rest.Ensemble = &ensemble
	return &rest
}

func snapUnderWrites(b *testing.B) {
	c := startCluster(b, procs.Zkd, 3, 1_000_000)
	leader, follower := c.Leader(), c.Follower()
	follower.Kill()
	require.NoError(b, os.RemoveAll(follower.DataDir))
	require.NoError(b, os.MkdirAll(follower.DataDir, 0o700))
	require.NoError(b, os.WriteFile(follower.DataDir+"/myid", fmt.Append(nil, follower.ID), 0o600))
	rest := withoutFollower(c, follower)
	rest.rate(3*round, 0)
	before := memory(b, leader, "VmHWM")
	var took float64
	rate, stall := rest.underWrites(func() {
		took = millis(func() {
			follower.Start()
			new(session).reach(b, []string{follower.Addr}, c.reads[0])
		})
	})
	fmt.Printf("SNAP of a million znodes: %.0f ms, beside %.0f writes/s that waited at most %.0f ms; leader's peak %.0f MiB, from %.0f\n",
		took, rate, stall, memory(b, leader, "VmHWM"), before)
}

func slowFollower(b *testing.B) {
	c := startCluster(b, procs.Zkd, 3, smallTree)
	leader, follower := c.Leader(), c.Follower()
	rest := withoutFollower(c, follower)
	healthy := rest.rate(round, 0)
	before := memory(b, leader, "VmHWM")
	follower.Pause()
	rate, stall := rest.underWrites(func() { time.Sleep(6 * round) })
	fmt.Printf("a frozen follower: %.0f writes/s, from %.0f, that waited at most %.0f ms; leader's peak %.0f MiB, from %.0f\n",
		rate, healthy, stall, memory(b, leader, "VmHWM"), before)
}
