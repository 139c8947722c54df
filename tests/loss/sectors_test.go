package loss

import (
	"bytes"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/server"
)

// spoil fills the sectors from the one that holds an offset to the last that holds data.
func spoil(size int, fill byte) func([]byte, int) []byte {
	return func(data []byte, at int) []byte {
		from, used := at/size*size, len(bytes.TrimRight(data, "\x00"))
		copy(data[from:], bytes.Repeat([]byte{fill}, (used-from+size-1)/size*size))
		return data
	}
}

func forEachBadSector(t *testing.T, tell func(*testing.T, func([]byte, int) []byte)) {
	for _, size := range []int{512, 4096} {
		for name, fill := range map[string]byte{"zeroed": 0, "garbled": 0xa5} {
			story(t, fmt.Sprint(size, " bytes ", name), func(t *testing.T) { tell(t, spoil(size, fill)) })
		}
	}
}

// writeLast makes /acked the last entry of a log that is several sectors long.
func (m *member) writeLast() {
	conn := m.connect()
	require.NoError(m.t, create(conn, "/before", 10_000))
	require.NoError(m.t, create(conn, "/acked", 0))
	synctest.Wait()
}

func TestStandaloneRefusesABadLastSectorAfterACleanStop(t *testing.T) {
	t.Parallel()
	forEachBadSector(t, func(t *testing.T, damage func([]byte, int) []byte) {
		m := serve(newEnsemble(t, 1, 0, server.Config{})...)[0]
		m.writeLast()
		stop(m)
		m.editLog("/acked", damage)
		err := m.tryStart()
		if err == nil {
			requireNotServing(m)
		}
		require.ErrorContains(t, err, m.newestSegment())
	})
}

// The leader and one follower hold /acked. The follower loses it, and meets the third.
func TestMemberWithABadLastSectorAfterACleanStopHeals(t *testing.T) {
	t.Parallel()
	forEachBadSector(t, func(t *testing.T, damage func([]byte, int) []byte) {
		leader, damaged, lagging := startThree(t, server.Config{})
		stop(lagging)
		leader.writeLast()
		stop(damaged, leader)
		damaged.editLog("/acked", damage)

		start(damaged, lagging)
		requireNotServing(damaged, lagging)
		damaged.waitLog("too few voters are intact")
		require.True(t, damaged.Status().Quarantined)

		start(leader)
		requireWhole(leader, damaged, lagging)
	})
}

// After a crash a lost end may be no more than a torn write, so it is no reason for quarantine.
func TestMemberThatLostTheEndOfItsLogInACrashElectsNoLaggard(t *testing.T) {
	t.Parallel()
	tell := func(t *testing.T, damage func([]byte, int) []byte) {
		leader, damaged, lagging := startThree(t, server.Config{})
		stop(lagging)
		leader.writeLast()
		damaged.crash()
		stop(leader)
		damaged.editLog("/acked", damage)

		start(damaged, lagging)
		requireNotServing(damaged, lagging)
		damaged.waitLog("too few voters are intact")
		require.False(t, damaged.Status().Quarantined)

		start(leader)
		requireWhole(leader, damaged, lagging)
		stop(leader)
		requireWhole(damaged, lagging) // once it has synced, it counts in full
	}
	forEachBadSector(t, tell)
	story(t, "cut short", func(t *testing.T) { tell(t, func(data []byte, at int) []byte { return data[:at] }) })
}
