package zktest_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/server/zktest"
)

func TestSeedFollowsADeleteThatTheLeaderHasYetToApply(t *testing.T) {
	bubble(t, func(t *testing.T) {
		e := trio(t, zktest.InMemoryNetwork())
		e.Seed(zktest.Tree{"/a": "", "/kept": "old"})
		s := open(t, e, 2)
		slowLeader := e.HoldFsync(1)
		s.Expect(wire.OK, wiretest.Delete("/a", wire.AnyVersion))

		seeded := make(chan error)
		go func() { seeded <- e.Cluster.Seed(zktest.Tree{"/": "", "/a/b": "x", "/kept/c": "y"}) }()
		idle()
		e.Release(slowLeader)
		require.NoError(t, <-seeded)
		require.Equal(t, zktest.Tree{"/a": "", "/a/b": "x", "/kept": "old", "/kept/c": "y"}, e.Dump())
	})
}
