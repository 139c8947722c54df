package tree

import (
	"slices"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server/internal/slab"
)

// Kind says what ends a node's life, besides a delete.
type Kind uint8

// The kinds. Their numbers are stored.
const (
	Persistent Kind = iota
	Ephemeral
	Container
	TTL
)

func (k Kind) String() string {
	return [...]string{Persistent: "persistent", Ephemeral: "ephemeral", Container: "container", TTL: "ttl"}[k]
}

const maxTTLMs = 1<<40 - 1

// fits reports whether tenure is a possible one for a node of kind k.
func (k Kind) fits(tenure int64) bool {
	switch k {
	case Persistent, Container:
		return tenure == 0
	case Ephemeral:
		return tenure != 0
	case TTL:
		return tenure > 0 && tenure <= maxTTLMs
	}
	return false
}

// state is the part of a node that has a fixed size.
type state struct {
	czxid, mzxid, pzxid int64
	ctime, mtime        int64
	tenure              int64 // an ephemeral's session, or a TTL in milliseconds
	version, aversion   int32
	creates             int32 // children ever created: the next sequential suffix
	children            int32
	dataSum             uint32 // so that a new child does not rehash its parent's data
	kind                Kind
	null                bool // the data is null, not merely empty
}

// stored is what the tree keeps beside a node's path and data. It must hold no pointer.
type stored struct {
	state
	acl aclID
}

// body is all of a node but its path.
type body struct {
	state
	data []byte // the tree's own bytes, or those on their way into it
	acl  *aclList
}

// Node is a reading of one znode, valid until the tree changes.
type Node struct {
	body
	path string
	ref  slab.Ref
}

func (t *Tree) bodyAt(r slab.Ref) body {
	s := t.nodes.Value(r)
	return body{s.state, t.nodes.Data(r), t.acls.get(s.acl)}
}

func (t *Tree) nodeAt(r slab.Ref) Node { return Node{t.bodyAt(r), string(t.nodes.Key(r)), r} }

// kept returns a copy of a body from the tree that outlasts changes to it.
func (b *body) kept() body { return body{b.state, slab.Keep(b.data), b.acl} }

func (b *body) setData(data []byte) {
	b.data, b.null, b.dataSum = data, data == nil, format.Checksum(0, data)
}

// Stat returns the node's metadata.
func (b *body) Stat() wire.Stat {
	s := wire.Stat{
		Czxid: b.czxid, Mzxid: b.mzxid, Pzxid: b.pzxid, Ctime: b.ctime, Mtime: b.mtime,
		Version: b.version, Aversion: b.aversion,
		Cversion:   2*b.creates - b.children, // creates plus deletes
		DataLength: int32(len(b.data)), NumChildren: b.children,
	}
	if b.kind == Ephemeral {
		s.EphemeralOwner = b.tenure
	}
	return s
}

// ACL returns the node's list, which is shared and never modified.
func (b *body) ACL() []wire.ACL { return b.acl.entries }

// AppendData appends the node's data as the client protocol's buffer.
func (b *body) AppendData(dst []byte) []byte {
	if b.null {
		return wire.AppendBuffer(dst, nil)
	}
	return wire.AppendBuffer(dst, b.data)
}

// NodeView is a copy of everything that a tree holds about one node.
type NodeView struct {
	Path    string
	Data    []byte // nil is null
	ACL     []wire.ACL
	Stat    wire.Stat
	Creates int32 // children ever created, which Apache stores as cversion
	Kind    Kind
	TTLMs   int64
}

func (n *Node) view() NodeView {
	v := NodeView{Path: n.path, ACL: slices.Clone(n.ACL()), Stat: n.Stat(), Creates: n.creates, Kind: n.kind}
	if !n.null {
		v.Data = slices.Clone(n.data)
	}
	if n.kind == TTL {
		v.TTLMs = n.tenure
	}
	return v
}

func (t *Tree) nodeFrom(v *NodeView) Node {
	s := &v.Stat
	n := Node{path: v.Path}
	n.acl, n.state = t.acls.intern(v.ACL), state{
		kind: v.Kind, tenure: s.EphemeralOwner,
		czxid: s.Czxid, mzxid: s.Mzxid, pzxid: s.Pzxid, ctime: s.Ctime, mtime: s.Mtime,
		version: s.Version, aversion: s.Aversion, creates: v.Creates, children: s.NumChildren,
	}
	if v.Kind == TTL {
		n.tenure = v.TTLMs
	}
	n.setData(v.Data)
	return n
}
