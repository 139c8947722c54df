package treecache_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/client"
	ct "github.com/zkd/zkd/client/internal/clienttest"
	"github.com/zkd/zkd/client/treecache"
	"github.com/zkd/zkd/internal/wire"
)

type mirror struct {
	*treecache.Cache
	t      *testing.T
	events *ct.Log[string]
}

func describe(e treecache.Event) string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %s", e.Type, e.Path, e.Data))
}

func open(t *testing.T, e *ct.Env, c *client.Client, root string, maxDepth int) mirror {
	t.Helper()
	events := ct.NewLog[string](t)
	cache, err := treecache.Open(e.Ctx, c, root, treecache.Config{
		MaxDepth: maxDepth, OnEvent: func(e treecache.Event) { events.Add(describe(e)) },
	})
	require.NoError(t, err)
	return mirror{cache, t, events}
}

// expect checks the events since the last call.
func (m mirror) expect(want ...string) {
	m.t.Helper()
	require.Equal(m.t, want, m.events.AwaitLen(len(want)))
	m.events.Clear()
}

func multi(t *testing.T, e *ct.Env, ops ...client.Op) {
	t.Helper()
	_, err := e.Admin.Multi(e.Ctx, ops...)
	require.NoError(t, err)
}

func TestRootComesAndGoes(t *testing.T) {
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		m := open(t, e, e.Connect().Client, "/r", 0)
		m.expect("Initialized")
		for range 2 {
			multi(t, e, client.CreateOp("/r", nil), client.CreateOp("/r/a", nil), client.CreateOp("/r/a/b", []byte("1")))
			m.expect("Added /r", "Added /r/a", "Added /r/a/b 1")
			e.Put("/r/a/b", "2")
			m.expect("Updated /r/a/b 2")
			assert.Equal(t, []string{"b"}, m.Children("/r/a"))
			for range 2 {
				node, cached := m.Get("/r/a/b")
				require.True(t, cached)
				assert.Equal(t, "2", string(node.Data))
				node.Data[0] = 'x' // it is a copy
			}
			multi(t, e, client.DeleteOp("/r/a/b", 1), client.DeleteOp("/r/a", 0), client.DeleteOp("/r", 0))
			m.expect("Removed /r/a/b 2", "Removed /r/a", "Removed /r")
			assert.Empty(t, m.All())
			_, cached := m.Get("/r/a/b")
			assert.False(t, cached)
		}
	})
}

func TestReconnectEmitsOnlyTheDifferences(t *testing.T) {
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		for _, name := range []string{"changed", "deleted", "recreated", "same"} {
			e.Put("/"+name, "1")
		}
		c := e.Connect()
		m := open(t, e, c.Client, "/", 0)
		m.expect("Added /", "Added /changed 1", "Added /deleted 1", "Added /recreated 1", "Added /same 1", "Initialized")
		assert.False(t, m.Stale())

		c.Proxy.Disconnect()
		c.AwaitEvent(client.ConnectionLost)
		assert.True(t, m.Stale())
		c.Proxy.EndSession()
		e.Put("/changed", "2")
		e.Remove("/deleted")
		e.Remove("/recreated")
		e.Put("/recreated", "1") // the same data and version
		e.Put("/same/new", "1")
		c.Proxy.Heal()
		m.expect("Removed /deleted 1", "Updated /changed 2", "Removed /recreated 1", "Added /recreated 1", "Added /same/new 1")
		c.AwaitEvent(client.SessionReestablished)
		assert.False(t, m.Stale())
	})
}

func TestChildThatVanishesDuringTheLoad(t *testing.T) {
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		e.Put("/a", "")
		c := e.Connect()
		c.Proxy.Before(ct.On(wire.OpGetChildren2, "/a"), 1, ct.Do(func() { e.Remove("/a") }))
		m := open(t, e, c.Client, "/", 0)
		m.expect("Added /", "Initialized")
		e.Put("/a", "back")
		m.expect("Added /a back")
	})
}

func TestDepthLimit(t *testing.T) {
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		require.NoError(t, e.Admin.CreateAll(e.Ctx, "/r/a/b"))
		c := e.Connect()
		m := open(t, e, c.Client, "/r", 1)
		m.expect("Added /r", "Added /r/a", "Initialized")
		e.Put("/r/a/c", "")
		e.Put("/r/a", "x")
		m.expect("Updated /r/a x")
		assert.Empty(t, c.Proxy.Matching(ct.On(wire.OpGetChildren2, "/r/a")))
	})
}

func TestUnreadableNodeHidesOnlyItself(t *testing.T) {
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		multi(t, e, client.CreateOp("/a", nil, client.WithACL(client.WorldACL(client.PermAdmin))), client.CreateOp("/b", nil))
		_, err := treecache.Open(e.Ctx, e.Admin, "/a", treecache.Config{})
		require.ErrorIs(t, err, client.ErrNoAuth)

		m := open(t, e, e.Admin, "/", 0)
		m.expect("Added /", "Unreadable /a", "Added /b", "Initialized")
		_, err = e.Admin.SetACL(e.Ctx, "/a", []client.ACL{client.WorldACL(client.PermAll)}, 0)
		require.NoError(t, err)
		m.expect("Added /a")
	})
}

func TestClosingTheClientMidReadLeavesTheCacheIntact(t *testing.T) {
	ct.Simulate(t, func(t *testing.T, e *ct.Env) {
		c := e.Connect()
		m := open(t, e, c.Client, "/", 0)
		m.expect("Added /", "Initialized")
		gate := c.Proxy.HoldReply(ct.On(wire.OpGetData, "/"))
		e.Put("/", "unseen")
		gate.Await()
		c.Close()
		e.Settle()
		assert.Empty(t, m.events.All())
		assert.Len(t, m.All(), 1)
		assert.True(t, m.Stale())
	})
}

func TestWideNodeLoadsPastAStuckListener(t *testing.T) {
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		const width = 1<<16 + 1000
		for i := 0; i < width; {
			var ops []client.Op
			for ; i < width && len(ops) < 4096; i++ {
				ops = append(ops, client.CreateOp(fmt.Sprint("/", i), nil))
			}
			multi(t, e, ops...)
		}
		events := ct.NewLog[treecache.EventType](t)
		hang, release := ct.Hang[treecache.Event](t)
		cache, err := treecache.Open(e.Ctx, e.Admin, "/", treecache.Config{
			MaxDepth: 1, OnEvent: func(e treecache.Event) { hang(e); events.Add(e.Type) },
		})
		require.NoError(t, err)
		assert.Len(t, cache.Children("/"), width)

		release()
		events.AwaitLast("Initialized", func(e treecache.EventType) bool { return e == treecache.Initialized })
		got := events.All()
		assert.LessOrEqual(t, len(got), 1+1024)
		assert.Equal(t, treecache.Resync, got[1])
		assert.NotContains(t, got[2:], treecache.Resync)
	})
}

// The events, replayed, must build a tree at every step, and end at the server's.
func TestConvergesUnderRandomChangesAndOutages(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			ct.Simulate(t, func(t *testing.T, e *ct.Env) {
				c, events := e.Connect(), ct.NewLog[treecache.Event](t)
				cache, err := treecache.Open(e.Ctx, c.Client, "/r", treecache.Config{OnEvent: events.Add})
				require.NoError(t, err)
				rng, tree := rand.New(rand.NewPCG(seed, 0)), map[string]string{}
				for step := range 400 {
					node := "/r"
					for range rng.IntN(4) {
						node += "/" + string(rune('a'+rng.IntN(2)))
					}
					_, hasParent := tree[path.Dir(node)]
					switch dice := rng.IntN(40); {
					case dice == 0:
						c.Proxy.Cut()
					case dice < 8:
						e.Remove(node)
						maps.DeleteFunc(tree, func(p, _ string) bool { return strings.HasPrefix(p+"/", node+"/") })
					case hasParent || node == "/r":
						tree[node] = fmt.Sprint(step)
						e.Put(node, tree[node])
					}
				}
				e.Linger()
				cached := map[string]string{}
				for _, n := range cache.All() {
					cached[n.Path] = string(n.Data)
				}
				assert.Equal(t, tree, cached)
				assert.Equal(t, tree, replay(t, events.All()[1:]))
			})
		})
	}
}

func replay(t *testing.T, events []treecache.Event) map[string]string {
	tree := map[string]string{}
	for _, e := range events {
		_, existed := tree[e.Path]
		require.Equal(t, e.Type != treecache.Added, existed, describe(e))
		tree[e.Path] = string(e.Data)
		if e.Type == treecache.Removed {
			delete(tree, e.Path)
		}
		for node := range tree {
			if node != "/r" {
				require.Contains(t, tree, path.Dir(node), "after %s", describe(e))
			}
		}
	}
	return tree
}
