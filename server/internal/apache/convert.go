package apache

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server/internal/tree"
)

// Apache keeps a node's kind, and its TTL, where an ephemeral has its session.
const (
	containerOwner int64 = math.MinInt64
	ttlOwner       int64 = -1 << 56
	ttlMask        int64 = 1<<40 - 1
)

// isExtended also knows the TTLs of 3.5.3, which have a container's top bits.
func isExtended(owner int64) bool {
	return owner&^ttlMask == ttlOwner || owner&^ttlMask == containerOwner
}

// build empties the database into a tree.
func (db *database) build(note func(string, ...any)) (*tree.Tree, error) {
	for _, id := range slices.Sorted(maps.Keys(db.owned)) {
		if _, open := db.sessions[id]; !open && len(db.owned[id]) > 0 {
			note("%d ephemerals of session %#x are left out: it has ended, and Apache too removes them at start", len(db.owned[id]), uint64(id))
			db.closeSession(id)
		}
	}
	b := tree.NewBuilder()
	for id, timeoutMs := range db.sessions {
		if err := b.AddSession(tree.Session{ID: id, TimeoutMs: timeoutMs, Password: password(id)}); err != nil {
			return nil, err
		}
	}
	for _, path := range slices.Sorted(maps.Keys(db.nodes)) {
		n := db.nodes[path]
		if n.acl == nil {
			return nil, fmt.Errorf("node %q has an ACL that is nowhere defined", path)
		}
		if err := b.AddNode(n.view(path, db.owned[n.owner][path])); err != nil {
			return nil, err
		}
		delete(db.nodes, path)
	}
	t, err := b.Finish()
	if err == nil {
		t.RecountQuotas()
	}
	return t, err
}

func (n *node) view(path string, ephemeral bool) tree.NodeView {
	v := tree.NodeView{Path: path, Data: n.data, ACL: n.acl, Creates: n.cversion, Stat: wire.Stat{
		Czxid: n.czxid, Mzxid: n.mzxid, Pzxid: n.pzxid, Ctime: n.ctime, Mtime: n.mtime, Version: n.version, Aversion: n.aversion,
	}}
	switch {
	case ephemeral:
		v.Kind, v.Stat.EphemeralOwner = tree.Ephemeral, n.owner
	case n.owner == containerOwner:
		v.Kind = tree.Container
	case n.owner != 0:
		v.Kind, v.TTLMs = tree.TTL, n.owner&ttlMask
	}
	return v
}

func statOf(v *tree.NodeView) stat {
	s := v.Stat
	stored := stat{s.Czxid, s.Mzxid, s.Ctime, s.Mtime, s.Version, v.Creates, s.Aversion, s.EphemeralOwner, s.Pzxid}
	switch v.Kind {
	case tree.Container:
		stored.owner = containerOwner
	case tree.TTL:
		stored.owner = ttlOwner | v.TTLMs
	case tree.Persistent, tree.Ephemeral:
	}
	return stored
}

// password is the one that Apache gave a session. It stores none, and draws
// each from a java.util.Random seeded with the session's id and a constant.
func password(session int64) (p [16]byte) {
	const secret, multiplier, increment = 0xb3415c00, 0x5deece66d, 11
	state := uint64(session) ^ secret ^ multiplier
	for i := 0; i < len(p); i += 4 {
		state = state*multiplier + increment
		binary.LittleEndian.PutUint32(p[i:], uint32(state>>16))
	}
	return p
}
