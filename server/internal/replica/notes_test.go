package replica

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/acl"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server/internal/tree"
)

func oneOfEachNote(session int64) []note {
	return []note{
		writeNote{1, tree.Caller{Session: session, Identities: []acl.Identity{{Scheme: "digest", ID: "u:p"}}}, 3, wire.OpCreate, create("/a").Body.Append(nil)},
		openNote{1, time.Second},
		resumeNote{1, session, time.Second, []byte("password")},
		heardNote{[]int64{session, 2}},
		movedNote{1},
		digestAt{1, 2},
	}
}

func TestEveryNoteSurvivesAndNoPartOfOneDecodes(t *testing.T) {
	for _, n := range oneOfEachNote(2) {
		data := n.encode()
		require.Equal(t, n, decodeNote(data))
		for length := range data {
			require.Nil(t, decodeNote(data[:length]), "%d bytes of %T", length, n)
		}
	}
}

func TestAMalformedNoteCostsItsLink(t *testing.T) {
	c, m1, _, leader := three(t)
	m1.node.Tell(leader.id, []byte{0xff})
	c.settle()
	require.Len(t, leader.Status().Quorum.Followers, 1)
}

func TestAFollowerWhoseTreeDiffersStops(t *testing.T) {
	c, m1, m2, leader := three(t)
	leader.connect().do(create("/a"))
	c.tick(10)
	require.NoError(t, m1.failure)

	m1.tree = standalone(t).tree
	c.tick(10)
	require.ErrorContains(t, m1.failure, "has digest")
	require.NoError(t, m2.failure)
}

// FuzzNote sends a note each way. Whatever the leader makes of it, every
// member must be able to apply.
func FuzzNote(f *testing.F) {
	_, m1, _, _ := three(f)
	for _, n := range oneOfEachNote(m1.connect().welcome.Session) { // the same in every run
		f.Add(n.encode())
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c, m1, m2, leader := three(t, reconfigurable)
		m1.connect()
		m1.node.Tell(leader.id, data)
		leader.node.Tell(m1.id, data)
		c.tick(1)
		require.NoError(t, leader.failure)
		require.NoError(t, m2.failure)
		require.Equal(t, leader.Tree().Digest(), m2.Tree().Digest())
	})
}
