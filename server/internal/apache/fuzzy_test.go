package apache

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server/internal/tree"
)

func noNotes(t *testing.T) func(string, ...any) {
	return func(format string, args ...any) { t.Errorf(format, args...) }
}

// randomTxn returns one that is valid for db.
func randomTxn(rng *rand.Rand, db *database, paths []string) *txn {
	t := &txn{zxid: db.last + 1, timeMs: int64(db.last), session: 1 + rng.Int64N(2)}
	path := paths[1+rng.IntN(len(paths)-1)]
	n, parent := db.nodes[path], db.parent(path)
	acl := []wire.ACL{{Scheme: "digest", ID: t.zxid.String()}}
	hasChildren := slices.ContainsFunc(paths, func(p string) bool { return db.nodes[p] != nil && strings.HasPrefix(p, path+"/") })
	switch choice := rng.IntN(8); {
	case db.sessions[t.session] == 0:
		t.op, t.timeoutMs = wire.OpCreateSession, 4000
	case choice == 0:
		t.op = wire.OpCloseSession
		for path := range db.owned[t.session] {
			t.changes = append(t.changes, change{op: wire.OpDelete, path: path})
		}
	case n == nil && parent != nil && parent.owner == 0:
		t.changes = []change{{op: wire.OpCreate, path: path, acl: acl, version: parent.cversion + 1, owner: t.session * int64(choice/6)}}
	case n == nil:
	case choice < 5 && !hasChildren:
		t.changes = []change{{op: wire.OpDelete, path: path}}
	case choice < 7:
		t.changes = []change{{op: wire.OpSetData, path: path, data: []byte(t.zxid.String()), version: n.version + 1}}
	default:
		t.changes = []change{{op: wire.OpSetACL, path: path, acl: acl, version: n.aversion + 1}}
	}
	return t
}

func TestFuzzySnapshotAndLogGiveTheExactTree(t *testing.T) {
	paths := []string{"/", "/a", "/a/x", "/a/x/1", "/a/y", "/b", "/b/x"}
	for seed := range uint64(400) {
		rng := rand.New(rand.NewPCG(seed, 0))
		live, fuzzy := emptyDatabase(), emptyDatabase()
		var log []*txn
		work := func(txns int) {
			for range txns {
				log = append(log, randomTxn(rng, live, paths))
				require.NoError(t, live.replay(log[len(log)-1], "log"))
			}
		}
		work(1 + rng.IntN(30))
		fuzzy.last, log = live.last, nil
		for id, timeout := range live.sessions {
			fuzzy.sessions[id] = timeout
		}
		for _, path := range paths {
			work(rng.IntN(10))
			if n := live.nodes[path]; n != nil && fuzzy.parent(path) != nil {
				copied := *n
				fuzzy.put(path, &copied)
			}
		}
		for _, txn := range log {
			require.NoError(t, fuzzy.replay(txn, "log"))
		}
		require.Equal(t, live.nodes, fuzzy.nodes, "seed %d", seed)
		require.Equal(t, live.sessions, fuzzy.sessions, "seed %d", seed)
	}
}

func TestOwners(t *testing.T) {
	const sessionOfServer255 = ttlOwner | 77
	db := emptyDatabase()
	db.sessions[sessionOfServer255] = 4000
	for path, owner := range map[string]int64{"/ttl": ttlOwner | 5, "/ttl353": containerOwner | 6, "/ephemeral": sessionOfServer255} {
		db.put(path, &node{acl: wire.OpenACL(), stat: stat{owner: owner}})
	}
	built, err := db.build(noNotes(t))
	require.NoError(t, err)
	for path, ttl := range map[string]int64{"/ttl": 5, "/ttl353": 6, "/ephemeral": 0} {
		v, _ := built.Get(path)
		require.Equal(t, ttl, v.TTLMs, path)
	}
	require.Equal(t, []string{"/ephemeral"}, built.Ephemerals(sessionOfServer255))
}

func TestEphemeralOfAnEndedSessionIsLeftOut(t *testing.T) {
	db := emptyDatabase()
	db.put("/orphan", &node{acl: wire.OpenACL(), stat: stat{owner: 9}})
	var note string
	built, err := db.build(func(format string, args ...any) { note = fmt.Sprintf(format, args...) })
	require.NoError(t, err)
	require.Equal(t, tree.New().Totals(), built.Totals())
	require.Contains(t, note, "session 0x9")
}

func TestCloseSessionWithAndWithoutItsOptionalParts(t *testing.T) {
	header := wire.AppendInt32(make([]byte, txnHeaderSize-4), int32(wire.OpCloseSession))
	list, sum := wire.AppendStrings(nil, []string{"/e"}), wire.AppendInt64(wire.AppendInt32(nil, 2), 1<<33)
	for _, list := range [][]byte{nil, list} {
		for _, sum := range [][]byte{nil, sum} {
			txn, err := parseTxn(slices.Concat(header, list, sum))
			require.NoError(t, err)
			require.Equal(t, list != nil, len(txn.changes) == 1)
			require.Equal(t, sum != nil, txn.digest.sum == 1<<33)
		}
	}
}
