// Package stack_test runs an application on the whole client stack while members of its
// ensemble lose power in the middle of their syncs.
package stack_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/client"
	ct "github.com/zkd/zkd/client/internal/clienttest"
	"github.com/zkd/zkd/server/zktest"
)

// pace is the pause between jobs, on the fake clock.
const pace = 300 * time.Millisecond

func TestApplicationSurvivesCrashesInMidSync(t *testing.T) {
	t.Run("DIFF and TRUNC", func(t *testing.T) {
		ct.OnEnsemble(t, func(t *testing.T, e *zktest.Ensemble) {
			runApplication(t, e,
				zktest.EpochAccepted, zktest.LogTruncated, zktest.DiffWritten, zktest.LogSynced,
				zktest.EpochStored, zktest.DiffApplied, zktest.NewLeaderAcked, zktest.UpToDate)
		})
	})
	t.Run("SNAP", func(t *testing.T) {
		ct.OnEnsemble(t, func(t *testing.T, e *zktest.Ensemble) {
			runApplication(t, e, zktest.SnapshotInstalled, zktest.EpochStored, zktest.NewLeaderAcked)
		}, zktest.DiffWindow(1))
	})
}

func runApplication(t *testing.T, e *zktest.Ensemble, steps ...zktest.Step) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	w := &witness{
		t: t, progress: ct.NewLog[string](t), ledger: zktest.Tree{},
		tableVersions: map[int32]bool{}, tokens: map[string]int64{}, holders: map[string]func() bool{},
	}
	services := make([]*service, 3)
	for n := range services {
		services[n] = startService(t, ctx, e, w, n)
	}
	var workers sync.WaitGroup
	working, stop := context.WithCancel(ctx)
	defer workers.Wait()
	defer stop()
	for _, s := range services {
		for name, job := range s.jobs() {
			workers.Go(func() { s.work(name, job, working.Done()) })
		}
	}
	awaitProgress := func() {
		w.progress.Clear()
		for name := range services[0].jobs() {
			w.progress.Await(name, func(done string) bool { return done == name })
		}
	}

	for _, step := range steps {
		victim := dropBehind(e, step)
		awaitProgress()
		leader, held := e.Leader(), e.HoldAt(victim, step)
		e.Restart(victim)
		e.Await(held)
		e.PowerCut(victim, leader)
		e.Release(held)
		if step == zktest.NewLeaderAcked {
			time.Sleep(ct.SessionTimeout) // every lease ends, but the sessions live on in the log
		}
		e.Restart(victim) // what it kept is now half of the only quorum
		awaitProgress()
		e.Restart(leader)
	}
	stop()
	workers.Wait()
	time.Sleep(2 * ct.SessionTimeout) // for the sessions that were given up to expire
	e.Settle()
	synctest.Wait()
	for _, s := range services {
		assert.Contains(t, s.EventTypes(), client.SessionReestablished)
		s.verify(e.Dump(), services)
	}
}

// dropBehind takes down a member, in a state from which its next sync passes through step.
func dropBehind(e *zktest.Ensemble, step zktest.Step) (victim int) {
	followers := e.Followers()
	if step != zktest.LogTruncated {
		e.Crash(followers[0])
		return followers[0]
	}
	// Only a leader can hold a write that nobody else has.
	leader := e.Leader()
	for _, follower := range followers {
		e.Silence(leader, follower)
	}
	// The leader proposes before it syncs, so its next logged write may be one that they have.
	synctest.Wait()
	shared := max(e.Status(followers[0]).Logged, e.Status(followers[1]).Logged)
	e.AwaitStatus(leader, func(s zktest.Status) bool { return s.Logged > shared })
	e.Crash(append(followers, leader)...) // together, or the silenced bytes might yet arrive
	e.Heal()
	e.Restart(followers...)
	return leader
}

// verify compares what one service was told, and what it has cached, with the final tree.
func (s *service) verify(tree zktest.Tree, all []*service) {
	t := s.t
	require.NotEmpty(t, s.ledger)
	assert.Subset(t, tree, s.ledger, "no acknowledged write is lost")
	table, err := s.table.ReadRow(s.ctx, s.row.Address)
	require.NoError(t, err)
	assert.GreaterOrEqual(t, table.Entries[0].ETag, s.ackedETag)
	assert.GreaterOrEqual(t, int(table.Version), len(all)+len(s.tableVersions))

	cached := zktest.Tree{}
	for _, node := range s.cache.All() {
		if node.Path != "/" && !strings.HasPrefix(node.Path, "/zookeeper") {
			cached[node.Path] = string(node.Data)
		}
	}
	assert.Equal(t, tree, cached)
	assert.False(t, s.cache.Stale())
	assert.Empty(t, append(s.cache.Children("/lock"), s.cache.Children("/election")...), "no orphan is left")

	snapshot := s.discovery.Snapshot()
	assert.False(t, snapshot.Stale())
	assert.Len(t, append(snapshot.Writable(), snapshot.ReadOnly()...), len(all))
	for _, other := range all {
		member, mode := snapshot.Lookup(other.id)
		assert.Equal(t, other.member, member)
		assert.Equal(t, other.mode, mode)
	}
}
