package tree

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	. "github.com/zkd/zkd/internal/wire/wiretest"
)

func requireZeroPastTheEnd[T any](t *testing.T, s []T) {
	t.Helper()
	require.Less(t, cap(s), 2000)
	for _, item := range s[len(s):cap(s)] {
		require.Zero(t, item)
	}
}

func TestNothingOfAnEarlierTxnStaysPinned(t *testing.T) {
	p := &pipeline{leader: newLeader(t, Rules{}), caller: caller(1)}
	for _, count := range []int{2000, 1, 5, 4, 1} {
		var parts []wire.Part
		for range count {
			parts = append(parts, SetData("/", "data", -1))
		}
		if p.run(Multi(parts...)); count < 2000 {
			requireZeroPastTheEnd(t, p.planner.txn.Changes)
			requireZeroPastTheEnd(t, p.planner.replaced)
			requireZeroPastTheEnd(t, p.out.Events)
			requireZeroPastTheEnd(t, p.tree.journal)
		}
	}
}
