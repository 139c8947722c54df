package tree

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	. "github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/internal/zab"
)

const wideNodes = 1500

func widePath(i int) string { return fmt.Sprintf("/wide/%04d", i) }

// wideLeader holds enough nodes, and enough sessions, for several blocks of each.
func wideLeader(t *testing.T) *leader {
	l := newLeader(t, allRules())
	l.must(Mkdir("/wide"))
	for i := range wideNodes {
		l.write(1, Create(widePath(i), strings.Repeat("x", 300), 0, World(wire.PermAll|wire.Perms(i%3)<<5)))
	}
	for id := range int64(4000) {
		l.open(-1 - id)
	}
	l.drain()
	return l
}

func TestImagesStayExactWhileTheTreeChanges(t *testing.T) {
	l, rng := wideLeader(t), rand.New(rand.NewPCG(1, 1))
	churn := func() {
		for range 100 {
			path := widePath(rng.IntN(wideNodes + 100))
			l.write(1, []wire.Part{SetData(path, "new", -1), Delete(path, -1), Mkdir(path), Mkdir(path + "/a"), SetACL(path, -1, World(255))}[rng.IntN(5)])
		}
		l.close(-1 - rng.Int64N(4000))
		l.open(4 + rng.Int64N(4000))
		l.drain()
	}
	var images []openImage
	for range 2 {
		images = append(images, openImage{want: blocksOf(l.tree), Image: l.tree.Image()})
		churn()
	}
	require.Greater(t, len(images[0].want), 8)
	for round := range len(images[0].want) {
		l.tree.Begin()
		churn()
		var readers sync.WaitGroup
		for i := range images {
			readers.Go(func() {
				if b, ok := images[i].Next(); ok {
					images[i].read = append(images[i].read, b)
				}
			})
		}
		readers.Wait()
		[]func(){l.tree.Confirm, l.tree.Rollback}[round%2]()
	}
	for _, image := range images {
		require.Equal(t, image.want, readRest(image.read, image.Image))
		image.Close()
	}
	require.Empty(t, l.tree.images)
	require.NoError(t, l.tree.Check())
}

func TestImageKeepsTheNodeAtWhichItPaused(t *testing.T) {
	for name, change := range map[string]func(path string) []wire.Part{
		"set":     func(p string) []wire.Part { return []wire.Part{SetData(p, "new", -1)} },
		"deleted": func(p string) []wire.Part { return []wire.Part{Delete(p, -1)} },
		"reborn":  func(p string) []wire.Part { return []wire.Part{Delete(p, -1), Mkdir(p), SetData(p, "new", -1)} },
		"deleted twice": func(p string) []wire.Part {
			return []wire.Part{Delete(p, -1), Mkdir(p), Delete(p, -1), Mkdir(p + "-takes-its-place")}
		},
	} {
		l := wideLeader(t)
		want, image := blocksOf(l.tree), l.tree.Image()
		for _, b := range want {
			if path, isNodes := strings.CutPrefix(string(b.Key), string(nodesKey)); isNodes && path != rootPath {
				l.must(change(path)...)
			}
			got, _ := image.Next()
			require.Equal(t, b, got, name)
		}
	}
}

func TestImagePassesNewNodesInSteps(t *testing.T) {
	path := func(i int) string { return fmt.Sprintf("/n%05d", i) }
	// Around the end of the first step, the image has a node that is kept, reborn or deleted.
	for _, fate := range []func(string) []wire.Part{
		func(p string) []wire.Part { return []wire.Part{SetData(p, "new", -1)} },
		func(p string) []wire.Part { return []wire.Part{Delete(p, -1), Mkdir(p)} },
		func(p string) []wire.Part { return []wire.Part{Delete(p, -1)} },
	} {
		l := newLeader(t, Rules{})
		old := []string{path(maxPassed-2) + "x", path(maxPassed-1) + "x", path(maxPassed) + "x"}
		l.must(Mkdir(old[0]), Mkdir(old[1]), Mkdir(old[2]))
		want, image := blocksOf(l.tree), l.tree.Image()
		var parts []wire.Part
		for i := range maxPassed + 10 {
			parts = append(parts, Mkdir(path(i)))
		}
		for _, p := range old {
			parts = append(parts, fate(p)...)
		}
		l.must(Multi(parts...))
		header, _ := image.Next()
		require.False(t, image.Prepare())
		paused := image.nextPath
		if l.tree.Has(paused) {
			l.must(Delete(paused, -1))
		}
		l.must(Mkdir(paused), SetData("/", "new", -1))
		require.Equal(t, want, readRest([]zab.Block{header}, image))
	}
}

func TestImageKeepsWhatWasDeletedPastTheLastNode(t *testing.T) {
	l := newLeader(t, allRules())
	var paths []string
	for i := range 200 {
		paths = append(paths, fmt.Sprint("/zz", i))
		l.must(Create(paths[i], strings.Repeat("x", 1000), 0))
	}
	want, image := blocksOf(l.tree), l.tree.Image()
	for _, path := range paths {
		l.must(Delete(path, -1))
	}
	require.Equal(t, want, readRest(nil, image))
	require.Empty(t, image.changed)
}

func TestBlockKeyLeadsToTheNode(t *testing.T) {
	l := wideLeader(t)
	long := "/" + strings.Repeat("p", 40_000)
	for i := range 6 {
		l.must(Mkdir(fmt.Sprint(long, i)))
	}
	l.must(Mkdir(long[:maxKeyPath]), Mkdir(long[:maxKeyPath+1]))
	blocks := blocksOf(l.tree)
	held := make([]map[string]NodeView, len(blocks))
	for i, b := range blocks {
		require.Less(t, len(b.Key), 2*maxKeyPath)
		views, err := BlockNodes(b)
		require.NoError(t, err)
		held[i] = map[string]NodeView{}
		for _, v := range views {
			held[i][v.Path] = v
		}
	}
	for want := range l.tree.Walk() {
		key := BlockKey(want.Path)
		i := sort.Search(len(blocks), func(i int) bool { return bytes.Compare(blocks[i].Key, key) > 0 }) - 1
		for len(want.Path) > maxKeyPath && held[i][want.Path].Path == "" && bytes.HasPrefix(blocks[i+1].Key, key) {
			i++
		}
		require.Equal(t, want, held[i][want.Path])
	}
	loaded, err := load(blocks)
	require.NoError(t, err)
	requireSame(t, l.tree, loaded)
}

func TestLoaderRefusesDamage(t *testing.T) {
	blocks := blocksOf(wideLeader(t).tree)
	replace := func(i int, old, with string) []zab.Block {
		changed := slices.Clone(blocks)
		changed[i].Data = bytes.Replace(blocks[i].Data, []byte(old), []byte(with), 1)
		return changed
	}
	for _, c := range []struct {
		blocks []zab.Block
		want   string
	}{
		{nil, `node "/" is missing`},
		{blocks[1:], "before the header"},
		{blocks[:len(blocks)-1], "its header states"},
		{slices.Concat(blocks[:2], blocks[3:]), `"/wide" counts 1500 children`},
		{slices.Concat(blocks[:3], blocks[2:]), "out of order"},
		{append(slices.Clone(blocks), zab.Block{Key: []byte("z")}), "kind is unknown"},
		{replace(0, "\x94\x01", "\x95\x02"), "format 2"},
		{append([]zab.Block{{Key: blocks[0].Key, Data: packHeader(header{nodes: 1 << 50})}}, blocks[1:]...), "its header states"},
		{replace(2, "xxx", "xyx"), "its header states"},
		{replace(2, "\x9e", "\x9d"), "expected 14 fields"},
		{replace(1, widePath(1), widePath(0)), "appears twice"},
	} {
		_, err := load(c.blocks)
		require.ErrorContains(t, err, c.want)
	}
}

// sampleLeader holds one of everything.
func sampleLeader(t require.TestingT) *leader {
	l := newLeader(t, allRules())
	l.must(Create("/a", "data", 0, World(wire.PermAll), Grant(1, "ip", "10.0.0.0/8")), Create("/a/", "", wire.ModeEphemeralSequential),
		Create("/c", "", wire.ModeContainer), CreateTTL("/t", wire.ModeTTL, 9), SetData("/c", "x", 0), SetACL("/t", 0, World(1)))
	return l
}

func TestBuilderRebuildsWhatWalkYields(t *testing.T) {
	want := sampleLeader(t).tree
	build := func(skip string) (*Tree, error) {
		b := NewBuilder()
		for _, v := range slices.Backward(slices.Collect(want.Walk())) {
			if v.Stat.NumChildren = 99; v.Path != skip {
				require.NoError(t, b.AddNode(v))
			}
		}
		for _, s := range want.Sessions() {
			if skip != "sessions" {
				require.NoError(t, b.AddSession(s))
			}
		}
		return b.Finish()
	}
	got, err := build(ConfigPath)
	require.NoError(t, err)
	requireSame(t, want, got)

	_, err = build("/a")
	require.ErrorContains(t, err, `"/a/0000000000": its parent is missing`)
	_, err = build("sessions")
	require.ErrorContains(t, err, "session 0x1 is not open")
	require.ErrorContains(t, NewBuilder().AddNode(NodeView{Path: "/a", Kind: Ephemeral}), "contradicts")
}

func TestCheckNoticesEveryFieldChangedBehindItsBack(t *testing.T) {
	for i, damage := range []func(*Node){
		func(n *Node) { copy(n.data, "atad") }, func(n *Node) { n.null = true }, func(n *Node) { n.acl.sum++ },
		func(n *Node) { n.czxid++ }, func(n *Node) { n.mzxid++ }, func(n *Node) { n.pzxid++ },
		func(n *Node) { n.ctime++ }, func(n *Node) { n.mtime++ }, func(n *Node) { n.tenure++ },
		func(n *Node) { n.version++ }, func(n *Node) { n.aversion++ }, func(n *Node) { n.creates++ },
		func(n *Node) { n.children++ }, func(n *Node) { n.kind = Container }, func(n *Node) { n.acl.users++ },
	} {
		tree := sampleLeader(t).tree
		n, _ := tree.Lookup("/a")
		damage(&n)
		tree.nodes.Value(n.ref).state = n.state
		require.Error(t, tree.Check(), "damage %d", i)
	}
}

// The digest would stop nearly every mutation, so each gets a header to match.
func FuzzBlocks(f *testing.F) {
	sample := blocksOf(sampleLeader(f).tree)
	f.Add(sample[1].Data, sample[2].Data)
	f.Fuzz(func(t *testing.T, nodes, sessions []byte) {
		loader := NewLoader()
		for _, b := range []zab.Block{sample[0], {Key: sample[1].Key, Data: nodes}, {Key: sample[2].Key, Data: sessions}} {
			if loader.Add(b) != nil {
				return
			}
		}
		loader.header = loader.tree.header()
		if tree, err := loader.Finish(); err == nil {
			again, err := load(blocksOf(tree))
			require.NoError(t, err)
			requireSame(t, tree, again)
		}
	})
}
