package replica

import (
	"crypto/md5"
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
)

func TestAPipelineIsAnsweredInOrder(t *testing.T) {
	for id := range 3 {
		c := running(t, 3).members[id].dial(wire.ConnectRequest{})
		c.send(create("/a"), get("/a"), syncRoot(), get("/a"), set("/a", "second"), syncRoot(), get("/a"),
			set("/a", "third"), get("/a"), closeSession(), create("/ignored"))
		c.greeted()
		for i, want := range []string{"/a", "first", "/", "first", "", "/", "second", "", "third", ""} {
			reply := c.reply()
			require.EqualValues(t, i+1, reply.Xid)
			require.Equal(t, wire.OK, reply.Code)
			if want != "" {
				require.Equal(t, want, dataOf(reply), "reply %d", reply.Xid)
			}
		}
		require.True(t, c.closed)
		require.Empty(t, c.frames)
		require.False(t, c.m.Tree().Has("/ignored"))
	}
}

func TestAReadAfterSyncSeesEveryAcknowledgedWrite(t *testing.T) {
	_, m1, _, leader := three(t)
	reader, writer := m1.connect(), leader.connect()
	m1.diskHeld = true
	require.Equal(t, wire.OK, writer.do(create("/a")))
	require.Equal(t, wire.NoNode, reader.do(get("/a")))

	reader.send(syncRoot(), get("/a"))
	m1.c.settle()
	require.Empty(t, reader.frames)
	m1.diskHeld = false
	require.Equal(t, "/", dataOf(reader.reply()))
	require.Equal(t, "first", dataOf(reader.reply()))
}

func TestAnEventComesBeforeTheReplyThatCausedIt(t *testing.T) {
	c := standalone(t).connect()
	c.do(create("/a"))
	c.do(watchData("/a"))
	c.send(set("/a", "second"))
	event, reply := c.reply(), c.reply()
	require.EqualValues(t, -1, event.Xid)
	require.Equal(t, reply.Zxid, event.Zxid)
}

func TestAnUnknownOpcodeEndsTheConnectionInItsTurn(t *testing.T) {
	m := standalone(t)
	c := m.connect()
	c.send(create("/a"), wiretest.Bare(999), create("/b"))
	require.Equal(t, wire.OK, c.reply().Code)
	reply := c.reply()
	require.Equal(t, wire.Unimplemented, reply.Code)
	require.EqualValues(t, -1, reply.Zxid)
	require.True(t, c.closed)
	require.Equal(t, wire.NoNode, m.dial(c.resumption()).greeted().do(get("/b")))
}

func requiringSASL(cfg *Config) {
	cfg.SASLUsers, cfg.RequireSASL = map[string]string{"bob": "secret"}, true
	cfg.Rules.ACL.SASL = true
}

func (c *client) logIn(password string) wire.Code {
	c.send(wire.Part{Op: wire.OpSASL, Body: token{}})
	nonce := regexp.MustCompile(`nonce="(.*?)"`).FindStringSubmatch(dataOf(c.reply()))[1]
	sum := func(format string, args ...any) [md5.Size]byte { return md5.Sum(fmt.Appendf(nil, format, args...)) }
	const uri = "zookeeper/zk-sasl-md5"
	key := sum("%s:%s:c", sum("bob:zk-sasl-md5:%s", password), nonce)
	proof := sum("%x:%s:00000001:c:auth:%x", key, nonce, sum("AUTHENTICATE:%s", uri))
	return c.do(wire.Part{Op: wire.OpSASL, Body: token(fmt.Sprintf(
		`username="bob",realm="zk-sasl-md5",nonce=%q,nc=00000001,cnonce="c",digest-uri=%q,response=%x,qop=auth`, nonce, uri, proof))})
}

func TestRequiredSASL(t *testing.T) {
	_, m1, _, leader := three(t, requiringSASL)
	good := m1.connect()
	require.Equal(t, wire.OK, good.logIn("secret"))
	private := []wire.ACL{{Perms: 31, Scheme: "auth"}}
	require.Equal(t, wire.OK, good.do(wire.Part{Op: wire.OpCreate, Body: wire.CreateRequest{Path: "/a", ACL: private}}),
		"the login reaches the leader")

	wrong := m1.connect()
	require.Equal(t, wire.SessionClosedRequireSASL, wrong.logIn("guess"))
	require.True(t, wrong.closed)

	for _, q := range []wire.Part{get("/"), create("/b")} {
		skipper := m1.connect()
		require.Equal(t, wire.SessionClosedRequireSASL, skipper.do(q))
		require.True(t, skipper.closed)
		_, live := leader.Lease(skipper.welcome.Session)
		require.False(t, live)
	}
	require.False(t, leader.Tree().Has("/b"))
	require.Equal(t, wire.SessionClosedRequireSASL, m1.dial(good.resumption()).greeted().do(get("/")),
		"a login belongs to its connection")
}

func TestIdentitiesAreBounded(t *testing.T) {
	c := standalone(t).connect()
	auth := func(i int) wire.Code {
		return c.do(wiretest.Auth("digest", fmt.Sprintf("user%d:", i)))
	}
	for i := range maxIdentities {
		require.Equal(t, wire.OK, auth(i))
	}
	require.Equal(t, wire.OK, auth(0), "a repeat adds nothing")
	require.Equal(t, wire.AuthFailed, auth(maxIdentities))
	require.True(t, c.closed)
}

// FuzzHandle pipelines three frames. Each must be answered, unless the
// connection closes, and the log must replay to the same tree.
func FuzzHandle(f *testing.F) {
	multi := wiretest.Multi(create("/a/b"), set("/a", ""))
	f.Add(frameOf(create("/a/"), 1), frameOf(syncRoot(), 2), frameOf(watchData("/a"), 3))
	f.Add(frameOf(ephemeral("/e"), 1), frameOf(multi, 2), frameOf(closeSession(), 3))
	f.Add(frameOf(wire.Part{Op: wire.OpSASL, Body: token{}}, 1), frameOf(wire.Part{Op: wire.OpAuth, Body: wire.AuthRequest{Scheme: "digest"}}, 2), []byte{})
	f.Add(frameOf(wire.Part{Op: wire.OpReconfig, Body: wire.ReconfigRequest{}}, 1),
		frameOf(wiretest.AddWatch("/", 1), 2), frameOf(set("/a", "x"), 3))
	f.Fuzz(func(t *testing.T, first, second, third []byte) {
		m := standalone(t, requiringSASL, func(cfg *Config) { cfg.RequireSASL = false })
		c := m.connect()
		c.do(create("/a"))
		for _, frame := range [][]byte{first, second, third} {
			c.handle(append([]byte(nil), frame...))
		}
		m.c.settle()
		require.NoError(t, m.failure)
		require.NoError(t, m.Tree().Check())
		requests, bytes := c.conn.Queued()
		require.Zero(t, requests+bytes)
		require.True(t, c.closed || len(c.frames) >= 3)

		digest := m.Tree().Digest()
		m.c.crash(m)
		m.c.start(m)
		require.Equal(t, digest, m.Tree().Digest())
	})
}
