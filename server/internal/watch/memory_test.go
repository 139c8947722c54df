package watch

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/acl"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server/internal/tree"
)

type deaf struct{ id int }

func (deaf) Notify(int64, wire.EventType, string) {}
func (deaf) Identities() []acl.Identity           { return nil }

const many = 20_000

func pathOf(i int) string { return fmt.Sprintf("/%015d", i) }

func watchMany(table *Table, w Watcher) {
	for i := range many {
		table.Add(w, Data, pathOf(i))
	}
}

func TestDroppedWatchesGoInSlices(t *testing.T) {
	table := NewTable(acl.Rules{})
	watchMany(table, deaf{1})
	table.Drop(deaf{1})
	require.Zero(t, table.Count())
	for _, left := range []int{many, many - 8192, many - 2*8192, 0} {
		require.Equal(t, left, len(table.rings[Data].all))
		table.Tidy()
	}
	require.Empty(t, table.dropped)
}

func TestDroppedWatchesCannotPileUp(t *testing.T) {
	table := NewTable(acl.Rules{})
	for i := range 100 {
		table.Add(deaf{i}, Data, pathOf(i))
		table.Drop(deaf{i})
	}
	require.Len(t, table.rings[Data].all, 1)
}

func heapBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestWatchesHoldWhatTheyCount(t *testing.T) {
	table, before := NewTable(acl.Rules{}), heapBytes()
	watchMany(table, deaf{})
	counted := table.holders[deaf{}].weight
	require.Less(t, heapBytes()-before, counted)
	for i := range many - 1 {
		table.Fire(1, tree.Event{Type: wire.EventDeleted, Path: pathOf(i)})
	}
	require.Less(t, heapBytes()-before, counted/10)
	require.Equal(t, 1, table.Count())
}
