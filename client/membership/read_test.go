package membership_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/client"
	ct "github.com/zkd/zkd/client/internal/clienttest"
	"github.com/zkd/zkd/client/membership"
	"github.com/zkd/zkd/internal/wire"
)

func (f *fixture) passes() int { return len(f.proxy.Matching(ct.On(wire.OpGetChildren2, "/cluster"))) }

func (f *fixture) transcript() (lines []string) {
	for _, r := range f.proxy.Requests.All() {
		lines = append(lines, line(r.Op, r.Path))
	}
	return lines
}

func line(op wire.Op, path string) string { return fmt.Sprint(op, " ", path) }

// undisturbedRead is the transcript of a ReadAll, with one read repeated if it is named.
func undisturbedRead(rows int, repeated string) []string {
	lines := []string{line(wire.OpSync, "/"), line(wire.OpGetChildren2, "/cluster")}
	for n := 1; n <= rows; n++ {
		for _, path := range []string{rowPath(n), heartbeatPath(n)} {
			lines = append(lines, line(wire.OpGetData, path))
			if path == repeated {
				lines = append(lines, line(wire.OpGetData, path))
			}
		}
	}
	return append(lines, line(wire.OpGetData, "/cluster"))
}

func (f *fixture) startReadAll(ctx context.Context) func() (membership.Snapshot, error) {
	return ct.Go(f.t, func() (membership.Snapshot, error) { return f.table.ReadAll(ctx) })
}

// Orleans read all rows at once, so that one lost connection failed, and retried, every read.
func TestReadAllSendsOneRequestAtATime(t *testing.T) {
	withTable(t, 128, membership.Active, func(t *testing.T, f *fixture) {
		gate := f.proxy.HoldReply(ct.On(wire.OpGetData, rowPath(1)))
		read := f.startReadAll(f.Ctx)
		gate.Await()
		f.Settle() // time for any other request to show itself
		gate.Release(ct.Pass())
		got, err := read()
		require.NoError(t, err)
		assert.Len(t, got.Entries, 128)
		assert.Len(t, f.transcript(), 259)
		assert.Equal(t, undisturbedRead(128, ""), f.transcript())
		assert.Equal(t, 1, f.proxy.MostInFlight())
	})
}

func TestOnlyTheLostReadIsRepeated(t *testing.T) {
	withTable(t, 4, membership.Active, func(t *testing.T, f *fixture) {
		f.proxy.Block()
		f.proxy.After(ct.On(wire.OpGetData, heartbeatPath(2)), 1, ct.Cut)
		read := f.startReadAll(f.Ctx)
		f.client.AwaitEvent(client.ConnectionLost)
		f.Settle()
		assert.Equal(t, undisturbedRead(4, "")[:6], f.transcript())
		f.proxy.Heal()
		got, err := read()
		require.NoError(t, err)
		assert.Len(t, got.Entries, 4)
		assert.Equal(t, undisturbedRead(4, heartbeatPath(2)), f.transcript())
	})
}

func TestPassIsRedoneIfARowChangesBehindIt(t *testing.T) {
	withTable(t, 3, membership.Active, func(t *testing.T, f *fixture) {
		f.proxy.Before(ct.On(wire.OpGetData, rowPath(2)), 1, ct.Do(func() { f.rewrite(1, membership.Stopping) }))
		got, err := f.table.ReadAll(f.Ctx)
		require.NoError(t, err)
		assert.Equal(t, 2, f.passes())
		assert.Equal(t, membership.Stopping, got.Entries[0].Status)
		assert.EqualValues(t, 4, got.Version)
	})
}

func TestPassIsRedoneIfARowIsCleanedUp(t *testing.T) {
	for name, before := range map[string]string{"behind it": rowPath(2), "ahead of it": rowPath(1), "under it": heartbeatPath(1)} {
		t.Run(name, func(t *testing.T) {
			withTable(t, 3, membership.Active, func(t *testing.T, f *fixture) {
				f.rewrite(1, membership.Dead)
				f.proxy.Before(ct.On(wire.OpGetData, before), 1, ct.Do(func() { assert.NoError(t, f.other.Cleanup(f.Ctx, cutoff())) }))
				got, err := f.table.ReadAll(f.Ctx)
				require.NoError(t, err)
				assert.Equal(t, 2, f.passes())
				assert.Len(t, got.Entries, 2)
				assert.EqualValues(t, 4, got.Version, "only cversion moved")
			})
		})
	}
}

func TestFivePassesAtMost(t *testing.T) {
	update := func(f *fixture) { f.rewrite(1, membership.Active) }
	for name, tc := range map[string]struct {
		disturb       func(*fixture)
		times, passes int
		err           error
	}{
		"four disturbed":  {update, 4, 5, nil},
		"five disturbed":  {update, 5, 5, membership.ErrInconsistentSnapshot},
		"heartbeats only": {func(f *fixture) { f.beat(1, cutoff()) }, 5, 1, nil},
	} {
		t.Run(name, func(t *testing.T) {
			withTable(t, 2, membership.Active, func(t *testing.T, f *fixture) {
				f.proxy.Before(ct.On(wire.OpGetData, rowPath(2)), tc.times, ct.Do(func() { tc.disturb(f) }))
				got, err := f.table.ReadAll(f.Ctx)
				require.ErrorIs(t, err, tc.err)
				assert.Equal(t, tc.passes, f.passes())
				assert.Equal(t, tc.err != nil, len(got.Entries) == 0)
			})
		})
	}
}

func TestMissingNodeBehindASteadyFenceIsCorruption(t *testing.T) {
	withTable(t, 2, membership.Active, func(t *testing.T, f *fixture) {
		f.Remove(heartbeatPath(1))
		_, err := f.table.ReadAll(f.Ctx)
		require.ErrorIs(t, err, membership.ErrCorrupt)
		assert.Equal(t, 1, f.passes())
		_, err = f.table.ReadRow(f.Ctx, row(1, "").Address)
		require.ErrorIs(t, err, membership.ErrCorrupt)

		got, err := f.table.ReadRow(f.Ctx, row(3, "").Address)
		require.NoError(t, err)
		assert.Equal(t, membership.Snapshot{Version: 2}, got)
	})
}

func TestCancelledReadStopsAtOnce(t *testing.T) {
	withTable(t, 3, membership.Active, func(t *testing.T, f *fixture) {
		ctx, cancel := context.WithCancel(f.Ctx)
		gate := f.proxy.HoldReply(ct.On(wire.OpGetData, heartbeatPath(2)))
		read := f.startReadAll(ctx)
		gate.Await()
		cancel()
		_, err := read()
		require.ErrorIs(t, err, context.Canceled, "with the reply still held")
		gate.Release(ct.Pass())

		require.NoError(t, f.client.Sync(f.Ctx))
		assert.Empty(t, f.proxy.Matching(ct.On(wire.OpGetData, rowPath(3))))
		assert.Len(t, f.proxy.Hellos.All(), 1, "the connection, and so the session, is unharmed")
	})
}

func TestPassEndsWithItsSession(t *testing.T) {
	withTable(t, 2, membership.Active, func(t *testing.T, f *fixture) {
		gate := f.proxy.HoldReply(ct.On(wire.OpGetData, rowPath(2)))
		read := f.startReadAll(f.Ctx)
		gate.Await()
		f.proxy.Expire()
		_, err := read()
		require.ErrorIs(t, err, client.ErrSessionLost)
	})
}
