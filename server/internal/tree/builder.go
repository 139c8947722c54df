package tree

import (
	"fmt"

	"github.com/zkd/zkd/server/internal/slab"
)

// Builder makes a tree from whole nodes and sessions, given in any order.
// After Finish or an error it is of no further use.
type Builder struct {
	tree *Tree
}

// NewBuilder returns an empty Builder.
func NewBuilder() *Builder { return &Builder{newEmpty()} }

// AddNode copies v. It ignores the Cversion, DataLength and NumChildren of its
// Stat, which follow from the rest.
func (b *Builder) AddNode(v NodeView) error {
	if (v.Stat.EphemeralOwner != 0) != (v.Kind == Ephemeral) || (v.TTLMs != 0) != (v.Kind == TTL) {
		return fmt.Errorf("node %q: its owner or TTL contradicts its kind", v.Path)
	}
	if n := b.tree.nodeFrom(&v); !b.tree.insert(&n) {
		return fmt.Errorf("node %q appears twice", v.Path)
	}
	return nil
}

// AddSession adds an open session.
func (b *Builder) AddSession(s Session) error { return b.tree.openSession(s) }

// Finish returns the tree. It supplies those of the server's own nodes that
// are missing, and fails on a node without its parent or its session.
func (b *Builder) Finish() (*Tree, error) {
	t := b.tree
	t.addSystemNodes()
	counts := make(map[slab.Ref]int32)
	for r := range t.nodes.From(rootPath + "\x00") {
		counts[t.nodes.Find(ParentOf(string(t.nodes.Key(r))))]++
	}
	for r := range t.nodes.From("") {
		if t.nodes.Value(r).children != counts[r] {
			n := t.nodeAt(r)
			next := n.body
			next.children = counts[r]
			t.update(&n, &next)
		}
	}
	if err := t.checkShape(); err != nil {
		return nil, err
	}
	return t, nil
}
