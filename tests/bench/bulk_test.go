package bench

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
)

// BenchmarkBulk prints what it costs a bystander when much ends at once: the longest that one
// of its writes waits. The last row is what the history holds on to.
func BenchmarkBulk(b *testing.B) {
	for _, job := range []struct {
		name, row string
		measure   func(*testing.B) float64
	}{
		{"sweep", "1,000,000 TTL nodes lapse, 3 members, ms", lapseTogether},
		{"close", "a session with 100,000 ephemerals closes, ms", closeWithEphemerals},
		{"watches", "a connection with 1,000,000 watches ends, ms", leaveWithWatches},
		{"history", "peak memory, small writes and then large ones, MiB", largeAfterSmall},
	} {
		b.Run(job.name, func(b *testing.B) { printRow(job.row, []float64{job.measure(b), job.measure(b), job.measure(b)}) })
	}
}

func framed(q wire.Part) []byte { return wire.AppendRequest(nil, 0, q.Op, q.Body.Append(nil)) }

func (s *session) sendMany(b *testing.B, window, count int, request func(int) []byte) {
	_, err := s.pipeline(window, upTo(count, request))
	require.NoError(b, err)
}

// longestUntilChildless writes to a node for as long as it has children.
func longestUntilChildless(b *testing.B, s *session, path string) (longest float64) {
	for write := set(path, 0); ; {
		longest = max(longest, millis(func() { require.NoError(b, s.call(write)) }))
		reply, err := wire.ParseReply(s.frame)
		require.NoError(b, err)
		if in := wire.NewReader(reply.Body); in.Stat().NumChildren == 0 {
			return longest
		}
	}
}

func lapseTogether(b *testing.B) float64 {
	e := newEnsemble(b, procs.Zkd, 3)
	defer e.Kill()
	sweepEvery := func(ms int) *session {
		e.Kill()
		for _, m := range e.Members {
			m.Configure("extendedTypesEnabled=true", fmt.Sprint("znode.container.checkIntervalMs=", ms))
		}
		e.Start()
		return open(b, e.Leader().Addr)
	}
	s := sweepEvery(3_600_000)
	require.NoError(b, s.call(create("/t", persistent)))
	s.sendMany(b, 4, 1000, func(i int) []byte {
		parts := make([]wire.Part, 1000)
		for j := range parts {
			parts[j] = wiretest.CreateTTL(fmt.Sprintf("/t/%03d-%03d", i, j), wire.ModeTTL, 1)
		}
		return framed(wiretest.Multi(parts...))
	})
	return longestUntilChildless(b, sweepEvery(3000), "/t")
}

// leave asks for the end of a session, and does not wait for it.
func (s *session) leave(b *testing.B) {
	s.queue(framed(wiretest.Bare(wire.OpCloseSession)))
	require.NoError(b, s.flush())
}

func closeWithEphemerals(b *testing.B) float64 {
	c := standalone(b)
	defer c.Kill()
	owner, bystander := open(b, c.Addrs()[0]), open(b, c.Addrs()[0])
	require.NoError(b, owner.call(create("/e", persistent)))
	owner.sendMany(b, inFlight, 100_000, func(i int) []byte { return create(fmt.Sprint("/e/", i), ephemeral) })
	owner.leave(b)
	return longestUntilChildless(b, bystander, "/e")
}

func leaveWithWatches(b *testing.B) float64 {
	c := startCluster(b, procs.Zkd, 1, 1_000_000)
	defer c.Kill()
	watcher, bystander := open(b, c.Addrs()[0]), open(b, c.Addrs()[0])
	require.NoError(b, watcher.call(create("/e", persistent)))
	require.NoError(b, watcher.call(create("/e/watcher", ephemeral)))
	watcher.sendMany(b, inFlight, c.nodes, func(i int) []byte { return get(c.path(i), true) })
	watcher.leave(b)
	longest := longestUntilChildless(b, bystander, "/e")
	for range 10_000 { // the connection ends just after the session
		longest = max(longest, millis(func() { require.NoError(b, bystander.call(c.writes[0])) }))
	}
	return longest
}

func largeAfterSmall(b *testing.B) (peak float64) {
	c := startCluster(b, procs.Zkd, 3, smallTree)
	defer c.Kill()
	s, small, large := open(b, c.Leader().Addr), set(c.path(0), 20), set(c.path(0), 1_000_000)
	s.sendMany(b, inFlight, 250_000, func(int) []byte { return small })
	s.sendMany(b, 1, 1000, func(int) []byte { return large })
	for _, m := range c.Members {
		peak = max(peak, memory(b, m, "VmHWM"))
	}
	return peak
}
