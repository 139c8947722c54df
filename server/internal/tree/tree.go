// Package tree holds the replicated state: znodes, their ACLs, and sessions.
//
// On the leader a [Planner] judges each request and states its outcome as a
// [Txn]. On every member [Tree.Apply] makes that outcome real, and yields the
// reply and the watch events. An [Image] turns a tree into snapshot blocks
// while writes go on, and a [Loader] turns them back.
//
// Nodes lie in a [slab.Map], which keeps them in path order. In that order a
// node's descendants are one run, so no node needs a list of its children.
//
// The package owns no lock. Apply, Begin, Confirm, Rollback, Image and
// Image.Close must run alone; everything else only reads the tree.
package tree

import (
	"github.com/tidwall/btree"

	"github.com/zkd/zkd/internal/acl"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server/internal/slab"
)

// Session is what every member knows of a client's session.
type Session struct {
	ID        int64
	TimeoutMs int32
	Password  [16]byte
}

// Totals sums up a tree.
type Totals struct {
	Nodes, Ephemerals, Sessions int
	DataBytes                   int64 // of paths and data, as Apache counts
}

// Tree is the state that txns build.
type Tree struct {
	nodes      *slab.Map[stored]
	ephemerals slab.Order // by owner, then path
	perishable slab.Order // containers and TTL nodes, by path
	sessions   btree.Map[int64, Session]
	acls       aclTable

	digest    uint64
	dataBytes int64

	images     []*Image
	journal    []undo
	journaling bool // within a multi, or while tentative
	tentative  bool
}

// New returns the tree of a server that has never been written to.
func New() *Tree {
	t := newEmpty()
	t.addSystemNodes()
	return t
}

func newEmpty() *Tree {
	return &Tree{nodes: slab.NewMap[stored](), acls: aclTable{lists: map[string]*aclList{}}}
}

// addSystemNodes adds those that are missing.
func (t *Tree) addSystemNodes() {
	for _, view := range systemNodes() {
		n := t.nodeFrom(&view)
		t.insert(&n)
	}
}

func systemNodes() []NodeView {
	open, readOnly := wire.OpenACL(), []wire.ACL{{Perms: wire.PermRead, Scheme: acl.SchemeWorld, ID: "anyone"}}
	return []NodeView{
		{Path: rootPath, Data: []byte{}, ACL: open, Stat: wire.Stat{NumChildren: 1}},
		{Path: systemPath, Data: []byte{}, ACL: open, Stat: wire.Stat{NumChildren: 2}},
		{Path: ConfigPath, Data: []byte{}, ACL: readOnly, Stat: wire.Stat{Aversion: -1}},
		{Path: quotaPath, Data: []byte{}, ACL: open},
	}
}

// belowOwned returns a place in t.ephemerals.
func (t *Tree) belowOwned(owner int64, path string) slab.Below {
	return func(r slab.Ref) bool {
		if tenure := t.nodes.Value(r).tenure; tenure != owner {
			return tenure < owner
		}
		return string(t.nodes.Key(r)) < path
	}
}

// indexOf returns the further index that n belongs in, if any, and its place there.
func (t *Tree) indexOf(n *Node) (*slab.Order, slab.Below) {
	switch n.kind {
	case Ephemeral:
		return &t.ephemerals, t.belowOwned(n.tenure, n.path)
	case Container, TTL:
		return &t.perishable, t.nodes.Below(n.path)
	default:
		return nil, nil
	}
}

// Digest returns a hash of all nodes, ACLs and sessions. Equal trees have
// equal digests, however they were reached and under whichever release.
func (t *Tree) Digest() uint64 { return t.digest }

// Totals returns the tree's size.
func (t *Tree) Totals() Totals {
	return Totals{t.nodes.Len(), t.ephemerals.Len(), t.sessions.Len(), t.dataBytes}
}

// Session returns an open session.
func (t *Tree) Session(id int64) (Session, bool) { return t.sessions.Get(id) }

// Sessions returns the open sessions, in order of ID.
func (t *Tree) Sessions() []Session { return t.sessions.Values() }
