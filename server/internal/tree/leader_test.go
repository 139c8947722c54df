package tree

import (
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/acl"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/wire/wiretest"
	"github.com/zkd/zkd/internal/zab"
)

// leader takes requests the whole way: planned, encoded, decoded, applied.
type leader struct {
	t           require.TestingT
	tree        *Tree
	planner     *Planner
	codec       *Codec
	planned     zab.Zxid
	nowMs       int64
	outstanding [][]byte
}

func allRules() Rules { return Rules{ExtendedTypes: true, EnforceQuota: true} }

// newLeader returns a leader on which sessions 1 to 3 are open.
func newLeader(t require.TestingT, rules Rules) *leader {
	l := &leader{t: t, tree: New(), codec: NewCodec(), nowMs: 1000}
	l.planner = NewPlanner(l.tree, rules)
	for id := range int64(3) {
		l.open(id + 1)
	}
	l.drain()
	return l
}

func caller(session int64) Caller {
	ids := []acl.Identity{{Scheme: "ip", ID: "127.0.0.1"}}
	if session > 1 {
		ids = append(ids, acl.Identity{Scheme: "digest", ID: acl.Digest([]string{wiretest.Alice, wiretest.Bob}[session%2])})
	}
	return Caller{session, ids}
}

func (l *leader) propose(txn *Txn) {
	l.planned++
	l.outstanding = append(l.outstanding, l.codec.Append(nil, txn))
}

func (l *leader) open(id int64) {
	l.propose(l.planner.OpenSession(l.planned+1, l.nowMs, Session{id, 4000, [16]byte{byte(id)}}))
}

func (l *leader) close(id int64) { l.propose(l.planner.CloseSession(l.planned+1, l.nowMs, id)) }

func (l *leader) write(session int64, q wire.Part) {
	body := q.Body.Append(nil)
	l.propose(l.planner.Write(l.planned+1, l.nowMs, caller(session), q.Op, body))
	clear(body) // whoever kept a piece of it will now be wrong
}

// commit applies the oldest outstanding txn.
func (l *leader) commit() Outcome {
	z := l.planned - zab.Zxid(len(l.outstanding)) + 1
	var txn Txn
	var out Outcome
	require.NoError(l.t, l.codec.Decode(l.outstanding[0], &txn))
	require.NoError(l.t, l.tree.Apply(z, &txn, &out))
	clear(l.outstanding[0])
	l.outstanding = l.outstanding[1:]
	l.planner.Applied(z)
	return out
}

// drain applies all that is outstanding, and returns the last outcome.
func (l *leader) drain() (out Outcome) {
	for len(l.outstanding) > 0 {
		out = l.commit()
	}
	return out
}

func (l *leader) do(q wire.Part) Outcome {
	l.write(1, q)
	return l.drain()
}

func (l *leader) must(requests ...wire.Part) {
	for _, q := range requests {
		require.Equal(l.t, wire.OK, l.do(q).Code, "%v %+v", q.Op, q.Body)
	}
}

func (l *leader) get(path string) NodeView {
	v, ok := l.tree.Get(path)
	require.True(l.t, ok, "%q is missing", path)
	return v
}

func blocksOf(t *Tree) []zab.Block {
	image := t.Image()
	defer image.Close()
	return readRest(nil, image)
}

func readRest(blocks []zab.Block, image *Image) []zab.Block {
	for b, ok := image.Next(); ok; b, ok = image.Next() {
		blocks = append(blocks, b)
	}
	return blocks
}

func load(blocks []zab.Block) (*Tree, error) {
	loader := NewLoader()
	for _, b := range blocks {
		if err := loader.Add(b); err != nil {
			return nil, err
		}
	}
	return loader.Finish()
}

func requireSame(t require.TestingT, want, got *Tree) {
	require.NoError(t, got.Check())
	require.Equal(t, slices.Collect(want.Walk()), slices.Collect(got.Walk()))
	require.Equal(t, want.Sessions(), got.Sessions())
	require.Equal(t, want.Totals(), got.Totals())
	require.Equal(t, want.Digest(), got.Digest())
}
