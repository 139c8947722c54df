package explored_test

import (
	"maps"
	"path"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/client"
	"github.com/zkd/zkd/client/treecache"
	"github.com/zkd/zkd/server/zktest"
)

func TestACacheAndItsEventsMirrorTheTree(t *testing.T) {
	explore(t, func(t testing.TB, e *zktest.Ensemble) {
		e.Seed(zktest.Tree{"/app/flags/dark": "off"})
		ctx, admin, heard := t.Context(), connect(t, e, "admin", client.Config{}), &mirror{t: t, nodes: zktest.Tree{}}
		cache, err := treecache.Open(ctx, connect(t, e, "reader", client.Config{}), "/app", treecache.Config{OnEvent: heard.apply})
		require.NoError(t, err)
		cached := func() zktest.Tree {
			nodes := zktest.Tree{}
			for _, n := range cache.All() {
				nodes[n.Path] = string(n.Data)
			}
			return nodes
		}
		require.Equal(t, e.Dump(), cached(), "the first load is not whole")

		e.Seed(zktest.Tree{"/app/flags/dark": "on", "/app/motd": "hello"})
		converges(t, e.Dump(), cached, "the cache misses a change")

		require.NoError(t, persist(func() error { return admin.DeleteAll(ctx, "/app/flags") }))
		e.Seed(zktest.Tree{"/app/flags/beta": "on"})
		converges(t, e.Dump(), cached, "the cache misses a subtree's replacement")
		converges(t, e.Dump(), heard.tree, "the events do not add up to the tree")
	})
}

// mirror builds a tree from a cache's events alone, and checks that each fits those before it.
type mirror struct {
	t     testing.TB
	mu    sync.Mutex
	nodes zktest.Tree
}

func (m *mirror) apply(event treecache.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if event.Type == treecache.Initialized {
		return
	}
	_, known := m.nodes[event.Path]
	assert.Equal(m.t, event.Type != treecache.Added, known, "whether %s was known before it was %s", event.Path, event.Type)
	if event.Path != "/app" {
		assert.Contains(m.t, m.nodes, path.Dir(event.Path), "%s is %s without its parent", event.Path, event.Type)
	}
	if m.nodes[event.Path] = string(event.Data); event.Type == treecache.Removed {
		delete(m.nodes, event.Path)
	}
}

func (m *mirror) tree() zktest.Tree {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.nodes)
}
