package query_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/acl"
	"github.com/zkd/zkd/internal/wire"
	. "github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/query"
	"github.com/zkd/zkd/server/internal/tree"
	"github.com/zkd/zkd/server/internal/watch"
)

type client struct {
	ids    []acl.Identity
	events []string
}

func (*client) Session() int64               { return 1 }
func (c *client) Identities() []acl.Identity { return c.ids }

func (c *client) Notify(zxid int64, t wire.EventType, path string) {
	c.events = append(c.events, fmt.Sprint(zxid, " ", t, " ", path))
}

// member is a tree with its watches, and one client. Writes start at zxid 1.
type member struct {
	query.Reader
	client
	t       testing.TB
	planner *tree.Planner
	zxid    zab.Zxid
}

func newMember(t testing.TB, writes ...wire.Part) *member {
	m := &member{t: t, Reader: query.Reader{Tree: tree.New(), Watches: watch.NewTable(acl.Rules{})}}
	m.planner = tree.NewPlanner(m.Tree, tree.Rules{ACL: acl.Rules{Skip: true}})
	m.apply(m.planner.OpenSession(0, 0, tree.Session{ID: 1}))
	m.write(writes...)
	return m
}

func (m *member) apply(txn *tree.Txn) {
	var out tree.Outcome
	require.NoError(m.t, m.Tree.Apply(m.zxid, txn, &out))
	require.Equal(m.t, wire.OK, out.Code)
	m.planner.Applied(m.zxid)
	for _, ev := range out.Events {
		m.Watches.Fire(int64(m.zxid), ev)
	}
}

func (m *member) write(requests ...wire.Part) {
	for _, q := range requests {
		m.zxid++
		m.apply(m.planner.Write(m.zxid, 0, tree.Caller{Session: 1}, q.Op, q.Body.Append(nil)))
	}
}

func (m *member) ask(q wire.Part) ([]byte, wire.Code) {
	const earlier = "earlier replies"
	reply, code := m.Answer([]byte(earlier), &m.client, q.Op, q.Body.Append(nil))
	require.Equal(m.t, earlier, string(reply[:len(earlier)]))
	if code != wire.OK {
		require.Len(m.t, reply, len(earlier))
	}
	return reply[len(earlier):], code
}

func (m *member) code(q wire.Part) wire.Code {
	_, code := m.ask(q)
	return code
}

func (m *member) body(q wire.Part) []byte {
	body, code := m.ask(q)
	require.Equal(m.t, wire.OK, code)
	return body
}

func (m *member) stat(path string) []byte {
	n, _ := m.Tree.Get(path)
	return wire.AppendStat(nil, n.Stat)
}

func names(list ...string) []byte { return wire.AppendStrings(nil, list) }

func TestReads(t *testing.T) {
	m := newMember(t, Create("/a", "hi", 0), Mkdir("/a/x"), Create("/a/x/e", "", 1), Create("/a/x-y", "", 1),
		wire.Part{Op: wire.OpCreate, Body: wire.CreateRequest{Path: "/null", ACL: wire.OpenACL()}})
	for _, c := range []struct {
		q    wire.Part
		want []byte
	}{
		{Read(wire.OpExists, "/a"), m.stat("/a")},
		{Read(wire.OpExists, ""), m.stat("/")},
		{Read(wire.OpGetData, "/a"), slices.Concat([]byte("\x00\x00\x00\x02hi"), m.stat("/a"))},
		{Read(wire.OpGetData, "/a/x"), slices.Concat([]byte("\x00\x00\x00\x00"), m.stat("/a/x"))},
		{Read(wire.OpGetData, "/null"), slices.Concat([]byte("\xff\xff\xff\xff"), m.stat("/null"))},
		{Read(wire.OpGetChildren, "/"), names("a", "null", "zookeeper")},
		{Read(wire.OpGetChildren2, "/a"), slices.Concat(names("x", "x-y"), m.stat("/a"))},
		{OnPath(wire.OpGetAllChildrenNumber, "/a"), wire.AppendInt32(nil, 3)},
		{OnPath(wire.OpGetAllChildrenNumber, "/"), wire.AppendInt32(nil, 8)},
		{OnPath(wire.OpGetEphemerals, " "), names("/a/x-y", "/a/x/e")},
		{OnPath(wire.OpGetEphemerals, "/a/x"), names("/a/x-y", "/a/x/e")},
		{OnPath(wire.OpGetEphemerals, "/a/x/"), names("/a/x/e")},
		{AddWatch("no check", wire.WatchPersistent), wire.AppendInt32(nil, 0)},
	} {
		assert.Equal(t, c.want, m.body(c.q), "%v %+v", c.q.Op, c.q.Body)
	}
}

func TestRefusalsSetNoWatch(t *testing.T) {
	m := newMember(t, Mkdir("/shut", World(wire.PermWrite)))
	for _, c := range []struct {
		q    wire.Part
		want wire.Code
	}{
		{Watch(wire.OpExists, "/shut"), wire.NoAuth},
		{Watch(wire.OpGetData, "/shut"), wire.NoAuth},
		{Watch(wire.OpGetChildren, "/shut"), wire.NoAuth},
		{OnPath(wire.OpGetACL, "/shut"), wire.NoAuth},
		{OnPath(wire.OpGetAllChildrenNumber, "/shut"), wire.NoAuth},
		{Watch(wire.OpExists, "/\x00"), wire.BadArguments},
		{Watch(wire.OpGetData, "/\x00"), wire.NoNode},
		{Watch(wire.OpGetChildren2, "/shut/"), wire.NoNode},
		{OnPath(wire.OpGetData, "/"), wire.MarshallingError},
		{Bare(wire.OpGetACL), wire.MarshallingError},
		{AddWatch("/", 2), wire.MarshallingError},
		{CheckWatches("/", 6), wire.MarshallingError},
		{MultiRead(Read(wire.OpGetData, "/"), Read(wire.OpExists, "/")), wire.MarshallingError},
		{Bare(wire.OpMultiRead), wire.MarshallingError},
		{wire.Part{Op: wire.OpSetWatches, Body: Raw(slices.Concat(make([]byte, 8), names("/"), names(), wire.AppendInt32(nil, -1)))}, wire.MarshallingError},
		{Bare(wire.OpPing), wire.Unimplemented},
	} {
		assert.Equal(t, c.want, m.code(c.q), "%v %+v", c.q.Op, c.q.Body)
	}
	require.Zero(t, m.Watches.Count())
}

func TestHashesShowOnlyToAdmins(t *testing.T) {
	list := []wire.ACL{World(wire.PermRead), Grant(wire.PermAdmin, "digest", "u:hash")}
	m := newMember(t, Mkdir("/a", list...))
	require.NotContains(t, string(m.body(OnPath(wire.OpGetACL, "/a"))), "hash")
	m.ids = []acl.Identity{{Scheme: "digest", ID: "u:hash"}}
	require.Equal(t, slices.Concat(wire.AppendACLs(nil, list), m.stat("/a")), m.body(OnPath(wire.OpGetACL, "/a")))
	require.Equal(t, wire.AppendString(wire.AppendString(wire.AppendInt32(nil, 1), "digest"), "u"), m.body(Bare(wire.OpWhoAmI)))
}

func TestMultiReadPartsFailAlone(t *testing.T) {
	m := newMember(t)
	want := wire.AppendPart(wire.AppendFailedPart(nil, wire.NoNode), wire.OpGetChildren, wire.OK)
	want = wire.AppendPartsEnd(append(want, names("zookeeper")...))
	require.Equal(t, want, m.body(MultiRead(Watch(wire.OpGetData, "/no"), Watch(wire.OpGetChildren, "/"))))
	require.Zero(t, m.Watches.Count())
}

func TestMultiReadCannotExhaustMemory(t *testing.T) {
	m := newMember(t, Create("/big", strings.Repeat("x", 1<<20), 0))
	greedy := wire.MultiRequest(slices.Repeat([]wire.Part{Read(wire.OpGetData, "/big")}, 130))
	_, code := m.Answer(make([]byte, 0, 131<<20), &m.client, wire.OpMultiRead, greedy.Append(nil))
	require.Equal(t, wire.MarshallingError, code)
}

func FuzzReadBody(f *testing.F) {
	for _, q := range []wire.Part{
		Watch(wire.OpGetChildren2, "/a"), OnPath(wire.OpGetEphemerals, "/a"), AddWatch("/", 1), RemoveWatches("/a", 3),
		MultiRead(Read(wire.OpGetData, "/a")), {Op: wire.OpSetWatches2, Body: wire.SetWatches2Request{Data: []string{"/a"}, Recursive: []string{""}}},
	} {
		f.Add(int32(q.Op), q.Body.Append(nil))
	}
	f.Fuzz(func(t *testing.T, op int32, body []byte) {
		m := newMember(t, Mkdir("/a"), Create("/a/e", "", wire.ModeEphemeral))
		code := m.code(wire.Part{Op: wire.Op(op), Body: Raw(body)})
		require.Equal(t, wire.Op(op).IsRead(), code != wire.Unimplemented)
		m.write(Delete("/a/e", -1))
		m.Watches.Drop(&m.client)
		require.Zero(t, m.Watches.Count())
	})
}

func TestGetDataAllocatesNothing(t *testing.T) {
	m := newMember(t, Create("/a", "data", 0))
	body, dst := Read(wire.OpGetData, "/a").Body.Append(nil), make([]byte, 0, 128)
	require.Zero(t, testing.AllocsPerRun(10, func() { m.Answer(dst, &m.client, wire.OpGetData, body) }))
}

func BenchmarkGetData(b *testing.B) {
	m := newMember(b)
	bodies := make([][]byte, 10_000)
	for i := range bodies {
		path := fmt.Sprint("/node-", i)
		m.write(Create(path, strings.Repeat("x", 100), 0))
		bodies[i] = Read(wire.OpGetData, path).Body.Append(nil)
	}
	var dst []byte
	for i := 0; b.Loop(); i++ {
		dst, _ = m.Answer(dst[:0], &m.client, wire.OpGetData, bodies[i%len(bodies)])
	}
}
