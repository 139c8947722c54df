package bench

import (
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkd/zkd/internal/procs"
)

// elections measures what a stock client makes of a change of leader, with its own way of
// reconnecting. The row in threeMembers is the servers' share of that.
func elections(b *testing.B) {
	clusters := warmClusters(b, 3)
	for _, stop := range []struct {
		name   string
		signal os.Signal
	}{{"kill -9", os.Kill}, {"SIGTERM", syscall.SIGTERM}} {
		compare("a client's longest pause, "+stop.name+" of the leader, ms", 9, func(p procs.Program) float64 {
			return clusters[p].longestPause(stop.signal)
		})
	}
}

// longestPause stops the leader under a go-zookeeper client that knows the followers and makes one
// create after another. It returns the longest time between two that succeeded.
func (c *cluster) longestPause(signal os.Signal) float64 {
	defer c.Start()
	leader := c.Leader()
	var followers []string
	for _, m := range c.Members {
		if m != leader {
			followers = append(followers, m.Addr)
		}
	}
	conn := procs.Connect(c.b, followers...)
	defer conn.Close()

	var (
		longest  time.Duration
		created  atomic.Int64
		stopping atomic.Bool
		writer   sync.WaitGroup
	)
	writer.Go(func() {
		for last := time.Now(); !stopping.Load(); {
			if _, err := conn.Create("/pause-", nil, zk.FlagEphemeral|zk.FlagSequence, zk.WorldACL(zk.PermAll)); err == nil {
				longest, last = max(longest, time.Since(last)), time.Now()
				created.Add(1)
			}
		}
	})
	awaitCreates := func() {
		goal := created.Load() + 50
		procs.Until(c.b, "the client's creates", func() bool { return created.Load() >= goal })
	}
	awaitCreates()
	_ = leader.Stop(signal) // a JVM fails on either
	awaitCreates()
	stopping.Store(true)
	writer.Wait()
	return float64(longest) / float64(time.Millisecond)
}
