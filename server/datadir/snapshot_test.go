package datadir

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server/internal/store"
	"github.com/zkd/zkd/server/internal/tree"
)

func TestNodesAreFoundAcrossBlocks(t *testing.T) {
	long := "/" + strings.Repeat("x", 2000)
	paths := []string{"/a", "/a-b", "/a0", long}
	for i := range 8 {
		paths = append(paths, fmt.Sprint("/a/", i), fmt.Sprint("/a/", i, "/deep"), fmt.Sprint(long, "/", i))
	}
	b := tree.NewBuilder()
	for _, path := range paths {
		require.NoError(t, b.AddNode(tree.NodeView{Path: path, Data: make([]byte, 30_000), ACL: wire.OpenACL()}))
	}
	built, err := b.Finish()
	require.NoError(t, err)
	o := store.Options{DataDir: t.TempDir(), NoSync: true}
	st, _, err := store.Open(o)
	require.NoError(t, err)
	checkpoint(t, st, 1, nil, built)
	require.NoError(t, st.Close())

	s, err := Folder{Dir: o.DataDir}.OpenSnapshot(0)
	require.NoError(t, err)
	defer s.Close()
	for v := range built.Walk() {
		n, err := s.Get(v.Path)
		require.NoError(t, err)
		require.Equal(t, nodeOf(v), n)
		top, _ := built.Lookup(v.Path)
		for descendants, want := range map[bool]int{false: int(v.Stat.NumChildren), true: built.CountDescendants(&top)} {
			count := 0
			require.NoError(t, s.Below(v.Path, descendants, func(Node) error { count++; return nil }))
			require.Equal(t, want, count, "%.20s", v.Path)
		}
	}
	for _, missing := range []string{"/a/9", long + "/9", "/zz"} {
		_, err = s.Get(missing)
		require.ErrorContains(t, err, "has no node")
	}
}
