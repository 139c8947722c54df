package registry_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/client"
	ct "github.com/zkd/zkd/client/internal/clienttest"
	"github.com/zkd/zkd/client/registry"
	"github.com/zkd/zkd/internal/wire"
)

// describe renders a snapshot as "writable members | read-only members".
func describe(s registry.Snapshot) string {
	var words []string
	for i, list := range [][]registry.Member{s.Writable(), s.ReadOnly()} {
		if i > 0 {
			words = append(words, "|")
		}
		for _, m := range list {
			words = append(words, m.ID+"="+m.Endpoints["rpc"])
		}
	}
	if s.Stale() {
		words = append(words, "(stale)")
	}
	return strings.Join(words, " ")
}

type observer struct {
	*registry.Discovery
	t    *testing.T
	seen *ct.Log[string]
}

func discover(t *testing.T, e *ct.Env, c *ct.Client) observer {
	t.Helper()
	d, err := registry.Discover(e.Ctx, c.Client, root)
	require.NoError(t, err)
	o := observer{d, t, ct.NewLog[string](t)}
	d.Watch(e.Ctx, func(s registry.Snapshot) { o.seen.Add(describe(s)) })
	return o
}

func (o observer) await(want string) {
	o.t.Helper()
	o.seen.AwaitLast(want, func(s string) bool { return s == want })
	assert.Equal(o.t, want, describe(o.Snapshot()))
}

// In BookKeeper the refresh shared a scheduler with other work. While that was busy the watch was
// never set again, and restarted storage nodes stayed invisible.
func TestDiscoveryStaysCurrentWhileCallbacksHang(t *testing.T) {
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		members := map[string]*registry.Registration{}
		for _, id := range []string{"a", "b", "c"} {
			members[id] = register(t, e, e.Admin, id, registry.Writable)
		}
		hangOnLog, _ := ct.Hang[string](t)
		hangOnEvent, _ := ct.Hang[client.Event](t)
		hangOnNode, _ := ct.Hang[client.Node](t)
		hangOnStatus, _ := ct.Hang[registry.Status](t)
		hangOnSnapshot, _ := ct.Hang[registry.Snapshot](t)
		hangAWhile, release := ct.Hang[registry.Snapshot](t)

		c := e.Connect(func(cfg *client.Config) { cfg.Logger = slog.New(ct.Handler(hangOnLog)) })
		c.OnEvent(e.Ctx, hangOnEvent)
		require.NoError(t, c.WatchChildren(e.Ctx, writableDir, hangOnNode))
		elsewhere, err := registry.Register(e.Ctx, c.Client, "/other", member("x", "x"), registry.Writable)
		require.NoError(t, err)
		elsewhere.Watch(e.Ctx, hangOnStatus)
		d := discover(t, e, c)
		d.Watch(e.Ctx, hangOnSnapshot)
		slow := ct.NewLog[string](t)
		d.Watch(e.Ctx, func(s registry.Snapshot) { slow.Add(describe(s)); hangAWhile(s) })
		d.await("a=old b=old c=old |")
		slow.AwaitLen(1)

		require.NoError(t, members["a"].Close(e.Ctx))
		d.await("b=old c=old |")
		_, err = registry.Register(e.Ctx, e.Admin, root, member("a", "new"), registry.ReadOnly)
		require.NoError(t, err)
		d.await("b=old c=old | a=new")
		require.NoError(t, members["b"].Update(e.Ctx, member("b", "new")))
		d.await("b=new c=old | a=new")
		c.Proxy.Expire()
		c.AwaitEvent(client.SessionReestablished)
		require.NoError(t, members["c"].Update(e.Ctx, member("c", "new")))
		d.await("b=new c=new | a=new")

		release()
		slow.AwaitLen(2)
		e.Settle()
		assert.Equal(t, []string{"a=old b=old c=old |", "b=new c=new | a=new"}, slow.All(), "no backlog was kept")
		c.Close()
	})
}

func TestMemberThatChangesModeNeverVanishes(t *testing.T) {
	listReadOnly := ct.On(wire.OpGetChildren2, readOnlyDir)
	for name, tc := range map[string]struct {
		from, to registry.State
		when     func(*ct.Proxy, ct.Match, int, func() ct.Verdict)
		read     ct.Match
		want     string
	}{
		"missed by both lists":     {registry.ReadOnly, registry.Writable, (*ct.Proxy).Before, listReadOnly, "a=old |"},
		"seen in both lists":       {registry.Writable, registry.ReadOnly, (*ct.Proxy).Before, listReadOnly, "| a=old"},
		"before the closing list":  {registry.Writable, registry.ReadOnly, (*ct.Proxy).After, listReadOnly, "| a=old"},
		"before its data was read": {registry.Writable, registry.ReadOnly, (*ct.Proxy).Before, ct.On(wire.OpGetData, writableNode), "| a=old"},
	} {
		t.Run(name, func(t *testing.T) {
			ct.Run(t, func(t *testing.T, e *ct.Env) {
				r, c := register(t, e, e.Admin, "a", tc.from), e.Connect()
				tc.when(c.Proxy, tc.read, 1, ct.Do(func() {
					assert.NoError(t, r.SetMode(e.Ctx, tc.to))
					// Let Discover return a wrong first snapshot before a second pass can mend it.
					c.Proxy.Before(listReadOnly, 1, ct.Do(func() { time.Sleep(time.Millisecond) }))
				}))
				assert.Equal(t, tc.want, discover(t, e, c).seen.AwaitLen(1)[0])
			})
		})
	}
}

func TestDiscoveryTraps(t *testing.T) {
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		c := e.Connect()
		d := discover(t, e, c)
		d.await("|") // a missing parent is an empty list

		a := register(t, e, e.Admin, "a", registry.Writable)
		e.Put(writableDir+"/junk", "not JSON")
		e.Put(writableDir+"/b", `{"endpoints":{"rpc":"first"}}`)
		d.await("a=old b=first |")
		assert.ErrorContains(t, d.Snapshot().Unreadable()["junk"], "decode")

		_, err := e.Admin.Multi(e.Ctx, client.DeleteOp(writableDir+"/b", 0),
			client.CreateOp(writableDir+"/b", []byte(`{"endpoints":{"rpc":"restarted"}}`)))
		require.NoError(t, err)
		d.await("a=old b=restarted |")

		m, mode := d.Snapshot().Lookup("a")
		assert.Equal(t, registry.Writable, mode)
		m.Endpoints["rpc"] = "scribbled"
		d.await("a=old b=restarted |")

		c.Proxy.Disconnect()
		d.await("a=old b=restarted | (stale)")
		require.NoError(t, a.Close(e.Ctx))
		e.Remove(root) // and with it, the child versions
		register(t, e, e.Admin, "z", registry.ReadOnly)
		c.Proxy.Heal()
		d.await("| z=old")

		d.Close()
		d.await("| z=old (stale)")
		require.ErrorIs(t, d.Snapshot().Err(), registry.ErrClosed)
	})
}

func TestDiscoverReportsARefusal(t *testing.T) {
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		e.Put(root, "")
		_, err := e.Admin.Create(e.Ctx, writableDir, nil, client.WithACL(client.WorldACL(client.PermAdmin)))
		require.NoError(t, err)
		_, err = registry.Discover(e.Ctx, e.Admin, root)
		require.ErrorIs(t, err, client.ErrNoAuth)
	})
}
