package membership_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	ct "github.com/zkd/zkd/client/internal/clienttest"
	"github.com/zkd/zkd/client/membership"
	"github.com/zkd/zkd/internal/wire"
)

func deletionOf(n int) ct.Match { return ct.On(wire.OpMulti, heartbeatPath(n)) }

func TestCleanupNeedsEverythingBeforeTheCutoff(t *testing.T) {
	withTable(t, 2, membership.Dead, func(t *testing.T, f *fixture) {
		f.beat(2, cutoff())
		young, suspected := row(4, membership.Dead), row(5, membership.Dead)
		young.StartTime = cutoff()
		suspected.Votes = []membership.Vote{{Voter: young.Address, Time: longAgo()}, {Voter: young.Address, Time: cutoff()}}
		for _, r := range []membership.Row{row(3, membership.Stopping), young, suspected} {
			require.NoError(t, f.other.Insert(f.Ctx, r, f.version()))
		}
		f.beat(4, longAgo())

		require.NoError(t, f.table.Cleanup(f.Ctx, cutoff()))
		assert.Zero(t, f.Stat(rowPath(1)))
		assert.EqualValues(t, 4, f.Stat("/cluster").NumChildren)
		assert.EqualValues(t, 5, f.version())
	})
}

func TestFreshHeartbeatSavesARowFromCleanup(t *testing.T) {
	withTable(t, 2, membership.Dead, func(t *testing.T, f *fixture) {
		f.proxy.Before(deletionOf(1), 1, ct.Do(func() { f.beat(1, cutoff()) }))
		require.NoError(t, f.table.Cleanup(f.Ctx, cutoff()))
		assert.NotZero(t, f.Stat(rowPath(1)))
		assert.Zero(t, f.Stat(rowPath(2)))
	})
}

func TestCleanupGivesUpOnAContendedRow(t *testing.T) {
	withTable(t, 2, membership.Dead, func(t *testing.T, f *fixture) {
		f.proxy.Before(deletionOf(1), 5, ct.Do(func() { f.rewrite(1, membership.Dead) }))
		require.ErrorIs(t, f.table.Cleanup(f.Ctx, cutoff()), membership.ErrContention)
		assert.Len(t, f.proxy.Matching(deletionOf(1)), 5)
		assert.Empty(t, f.proxy.Matching(ct.On(wire.OpGetData, rowPath(2))))
	})
}

func TestCleanupsMayRace(t *testing.T) {
	for name, at := range map[string]ct.Match{
		"row": ct.On(wire.OpGetData, rowPath(1)), "heartbeat": ct.On(wire.OpGetData, heartbeatPath(1)), "delete": deletionOf(1),
	} {
		t.Run(name, func(t *testing.T) {
			withTable(t, 1, membership.Dead, func(t *testing.T, f *fixture) {
				f.proxy.Before(at, 1, ct.Do(func() { assert.NoError(t, f.other.Cleanup(f.Ctx, cutoff())) }))
				require.NoError(t, f.table.Cleanup(f.Ctx, cutoff()))
			})
		})
	}
}

func TestCleanupReportsARowWithNoHeartbeat(t *testing.T) {
	withTable(t, 1, membership.Dead, func(t *testing.T, f *fixture) {
		f.Remove(heartbeatPath(1))
		require.ErrorIs(t, f.table.Cleanup(f.Ctx, cutoff()), membership.ErrCorrupt)
	})
}
