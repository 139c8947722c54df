package client_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/client"
	ct "github.com/zkd/zkd/client/internal/clienttest"
	"github.com/zkd/zkd/internal/wire"
)

func second[T any](_ T, err error) error { return err }

func third[T, U any](_ T, _ U, err error) error { return err }

func TestLifeOfANode(t *testing.T) {
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		c, ctx := e.Connect(), e.Ctx
		created, err := c.Create(ctx, "/a", []byte("one"))
		require.NoError(t, err)
		assert.Equal(t, "/a", created, "the chroot is hidden")

		set, err := c.Set(ctx, "/a", []byte("two"), 0)
		require.NoError(t, err)
		data, stat, err := c.Get(ctx, "/a")
		require.NoError(t, err)
		assert.Equal(t, "two", string(data))
		assert.Equal(t, set, stat)
		assert.EqualValues(t, 1, stat.Version)
		assert.Greater(t, stat.Mzxid, stat.Czxid)
		assert.WithinDuration(t, time.Now(), stat.Mtime, time.Hour)

		created, err = c.Create(ctx, "/", nil, client.Ephemeral, client.Sequential)
		require.NoError(t, err)
		assert.Equal(t, "/0000000001", created)
		assert.Equal(t, c.AwaitEvent(client.Connected).SessionID, e.Stat(created).EphemeralOwner)
		names, _, err := c.Children(ctx, "/")
		require.NoError(t, err)
		assert.Equal(t, []string{"0000000001", "a"}, names)

		require.NoError(t, c.Delete(ctx, "/a", 1))
		exists, stat, err := c.Exists(ctx, "/a")
		require.NoError(t, err)
		assert.False(t, exists)
		assert.Zero(t, stat)
	})
}

func TestRejectionsAreDefinite(t *testing.T) {
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		c, ctx := e.Connect(), e.Ctx
		require.NoError(t, c.CreateAll(ctx, "/a/b"))
		require.NoError(t, second(c.Create(ctx, "/e", nil, client.Ephemeral)))
		require.NoError(t, second(c.Create(ctx, "/ro", nil, client.WithACL(client.WorldACL(client.PermRead)))))
		refuse := func(code wire.Code) error {
			c.Proxy.After(ct.On(wire.OpDelete, "/none"), 1, ct.Fail(code))
			return c.Delete(ctx, "/none", 0)
		}
		for want, err := range map[error]error{
			client.ErrNoNode:          third(c.Get(ctx, "/none")),
			client.ErrNodeExists:      second(c.Create(ctx, "/a", nil)),
			client.ErrBadVersion:      second(c.Set(ctx, "/a", nil, 7)),
			client.ErrNotEmpty:        c.Delete(ctx, "/a", client.AnyVersion),
			client.ErrEphemeralParent: second(c.Create(ctx, "/e/x", nil)),
			client.ErrNoAuth:          second(c.Set(ctx, "/ro", nil, 0)),
			client.ErrInvalidACL:      second(c.SetACL(ctx, "/a", nil, 0)),
			client.ErrBadArguments:    refuse(-8),
			client.ErrUnimplemented:   refuse(-6),
			client.ErrReadOnly:        refuse(-119),
			client.ErrQuotaExceeded:   refuse(-125),
		} {
			assert.ErrorIs(t, err, want)
			assert.NotErrorIs(t, err, client.ErrUnknownOutcome)
			assert.NotErrorIs(t, err, client.ErrNotSent)
		}
		assert.ErrorIs(t, refuse(-1), client.ErrUnknownOutcome, "a server's own trouble proves nothing")
		assert.EqualError(t, third(c.Get(ctx, "/none")), `get "/none": no such node`)
	})
}

func TestBadInputIsNeverSent(t *testing.T) {
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		c, ctx := e.Connect(), e.Ctx
		for _, path := range []string{"", "a", "/a/", "/a//b", "/a/../b", "/\x00", "/\xff", "/😀"} {
			assert.ErrorIs(t, third(c.Get(ctx, path)), client.ErrInvalidPath, "%q", path)
			assert.ErrorIs(t, c.Watch(ctx, path, func(client.Node) {}), client.ErrInvalidPath)
			for _, err := range []error{
				second(c.Create(ctx, path, nil)), c.Delete(ctx, path, 0), c.CreateAll(ctx, path), c.DeleteAll(ctx, path),
				second(c.Multi(ctx, client.CheckOp(path, 0))),
			} {
				assert.ErrorIs(t, err, client.ErrInvalidPath, "%q", path)
				assert.ErrorIs(t, err, client.ErrNotSent)
			}
		}
		for _, err := range []error{
			second(c.Create(ctx, "/a", nil, client.Container, client.Sequential)),
			second(c.Create(ctx, "/a", nil, client.Ephemeral, client.WithTTL(time.Hour))),
			second(c.Create(ctx, "/a", nil, client.WithTTL(0))),
			second(c.Multi(ctx, client.CreateOp("/a", nil, client.Container))),
			second(c.Multi(ctx, client.CreateOp("/a", nil, client.WithTTL(time.Hour)))),
			second(c.Multi(ctx, client.Op{})),
		} {
			assert.ErrorIs(t, err, client.ErrBadArguments)
			assert.ErrorIs(t, err, client.ErrNotSent)
		}
		assert.Empty(t, c.Proxy.Requests.All())
	})
}

func TestContainersAndTTLsUseTheirOwnOpcodes(t *testing.T) {
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		c := e.Connect()
		require.NoError(t, second(c.Create(e.Ctx, "/c", nil, client.Container)))
		created, err := c.Create(e.Ctx, "/t", nil, client.Sequential, client.WithTTL(time.Hour))
		require.NoError(t, err)
		assert.Equal(t, "/t0000000001", created)
		assert.Len(t, c.Proxy.Matching(ct.On(wire.OpCreateContainer, "/c")), 1)
		assert.Len(t, c.Proxy.Matching(ct.On(wire.OpCreateTTL, "/t")), 1)
	})
}

func TestMulti(t *testing.T) {
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		c := e.Connect()
		results, err := c.Multi(e.Ctx, client.CreateOp("/a", nil), client.CreateOp("/a/n", nil, client.Sequential),
			client.SetOp("/a", []byte("x"), 0), client.CheckOp("/a", 1))
		require.NoError(t, err)
		assert.Equal(t, "/a/n0000000000", results[1].Path)
		assert.EqualValues(t, 1, results[2].Stat.Version)

		_, err = c.Multi(e.Ctx, client.DeleteOp("/a/n0000000000", 0), client.CheckOp("/a", 0), client.CreateOp("/b", nil))
		require.ErrorIs(t, err, client.ErrBadVersion)
		var failed *client.OpError
		require.ErrorAs(t, err, &failed)
		assert.Equal(t, client.OpError{Op: "check", Path: "/a", Index: 1, Err: client.ErrBadVersion}, *failed)
		assert.EqualValues(t, 1, e.Stat("/a").NumChildren)
	})
}

// The server hangs up on a request one byte too long, so the client's sum must be exact.
func TestRequestSizeLimitIsTheServers(t *testing.T) {
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		c := e.Connect()
		e.Put("/a", "")
		for name, write := range map[string]func([]byte) error{
			"set":    func(data []byte) error { return second(c.Set(e.Ctx, "/a", data, 99)) },
			"create": func(data []byte) error { return second(c.Create(e.Ctx, "/a", data, client.WithTTL(time.Hour))) },
			"multi": func(data []byte) error {
				return second(c.Multi(e.Ctx, client.CreateOp("/a", nil), client.SetOp("/a", data, 0), client.CheckOp("/a", 0)))
			},
		} {
			data := make([]byte, 1<<20)
			err := write(data)
			require.ErrorIs(t, err, client.ErrTooLarge, name)
			require.ErrorIs(t, err, client.ErrNotSent)
			var failed *client.OpError
			require.ErrorAs(t, err, &failed)
			var size int
			require.NoError(t, second(fmt.Sscanf(failed.Err.Error(), "not sent: too large: the request is %d bytes", &size)))
			fits := len(data) - (size - (1<<20 - 1))
			require.ErrorIs(t, write(data[:fits+1]), client.ErrTooLarge)

			c.Proxy.Requests.Clear()
			require.NotErrorIs(t, write(data[:fits]), client.ErrUnknownOutcome, name)
			assert.Equal(t, 1<<20-1, c.Proxy.Requests.AwaitLen(1)[0].Size, name)
		}
	})
}

func TestOversizeReplyCostsOnlyItsCall(t *testing.T) {
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		c := e.Connect(func(cfg *client.Config) { cfg.MaxReplySize = 1 << 10 })
		e.Put("/big", string(make([]byte, 10<<10)))
		require.ErrorIs(t, third(c.Get(e.Ctx, "/big")), client.ErrTooLarge)
		require.NoError(t, c.Sync(e.Ctx))
		assert.Len(t, c.Proxy.Hellos.All(), 1)
	})
}

func TestSubtrees(t *testing.T) {
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		c := e.Connect()
		c.Proxy.After(ct.On(wire.OpCreate, "/a/b"), 2, ct.Cut)
		require.NoError(t, c.CreateAll(e.Ctx, "/a/b/c"), "creating parents may be repeated")
		require.NoError(t, c.CreateAll(e.Ctx, "/a/d"))
		require.NoError(t, c.CreateAll(e.Ctx, "/a/d"))
		e.Put("/ab", "")

		require.NoError(t, c.DeleteAll(e.Ctx, "/a"))
		require.NoError(t, c.DeleteAll(e.Ctx, "/a"))
		names, _, err := c.Children(e.Ctx, "/")
		require.NoError(t, err)
		assert.Equal(t, []string{"ab"}, names)
	})
}

func TestDeleteAllSparesTheServersRoot(t *testing.T) {
	ct.Simulate(t, func(t *testing.T, e *ct.Env) {
		c := e.Connect(func(cfg *client.Config) { cfg.Servers, _, _ = strings.Cut(cfg.Servers, "/") })
		require.ErrorIs(t, c.DeleteAll(e.Ctx, "/"), client.ErrBadArguments)
		assert.Empty(t, c.Proxy.Requests.All())
	})
}

func TestCredentialsHoldOnEveryConnection(t *testing.T) {
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		proxy, cfg := e.Prepare()
		private := []client.ACL{client.DigestACL(client.PermAll, "ann", "secret")}
		cfg.Credentials, cfg.ACL = []client.Credential{client.Digest("ann", "secret")}, private
		proxy.After(ct.On(wire.OpAuth, "/"), 1, ct.Cut) // the library forgets this one
		c, err := client.Connect(e.Ctx, cfg)
		require.NoError(t, err)
		defer c.Close()

		require.NoError(t, second(c.Create(e.Ctx, "/a", nil)))
		require.ErrorIs(t, third(e.Admin.Get(e.Ctx, "/a")), client.ErrNoAuth)
		for _, disturb := range []func(){proxy.Cut, proxy.Expire} {
			disturb()
			acl, _, err := c.GetACL(e.Ctx, "/a")
			require.NoError(t, err)
			assert.Equal(t, private, acl)
		}
	})
}

func TestRejectedCredentialsFailConnect(t *testing.T) {
	ct.Run(t, func(t *testing.T, e *ct.Env) {
		proxy, cfg := e.Prepare()
		cfg.Credentials = []client.Credential{{Scheme: "nonesuch", Secret: "x"}}
		_, err := client.Connect(e.Ctx, cfg)
		require.ErrorIs(t, err, client.ErrAuthFailed)
		assert.Len(t, proxy.Hellos.All(), 1)
	})
}
