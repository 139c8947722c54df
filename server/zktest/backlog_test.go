package zktest

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/server/internal/replica"
)

func TestAFollowerWithAStuckDiskStopsReadingItsLeader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := Start(t, Members(3), InMemoryNetwork())
		slow := e.Followers()[0]
		stuck := e.HoldFsync(slow)
		nodes := Tree{"/a": strings.Repeat("x", 1_000_000)}
		for range 75 {
			e.Seed(nodes)
		}
		synctest.Wait()
		var backlog int
		e.all()[slow-1].node.Load().Inspect(func(r *replica.Replica) { backlog = r.Backlog() })
		require.InDelta(t, 64<<20, backlog, 3<<20)

		e.Release(stuck)
		e.Settle()
		require.Equal(t, e.Status(e.Leader()).Applied, e.Status(slow).Applied)
	})
}
