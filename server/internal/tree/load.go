package tree

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/zkd/zkd/internal/zab"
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
	n := b.tree.nodeFrom(&v)
	return b.add(&n)
}

func (b *Builder) add(n *Node) error {
	if !b.tree.insert(n) {
		return fmt.Errorf("node %q appears twice", n.path)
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
	counts, err := t.countChildren()
	if err != nil {
		return nil, err
	}
	for r := range t.nodes.From("") {
		if t.nodes.Value(r).children != counts[r] {
			n := t.nodeAt(r)
			next := n.body
			next.children = counts[r]
			t.update(&n, &next)
		}
	}
	return t, nil
}

// Loader makes a tree from the blocks of an [Image]. After Finish or an error
// it is of no further use.
type Loader struct {
	builder *Builder
	header  header
	lastKey []byte
	parsed  Parsed
}

// NewLoader returns a Loader that expects an image's first block.
func NewLoader() *Loader { return &Loader{builder: NewBuilder()} }

// Parsed is a block after the work that needs no [Loader], and that can
// therefore go on beside one. The zero value is ready.
type Parsed struct {
	block zab.Block
	nodes []Node
	paths []string
	acls  aclTable
	err   error
}

// Parse overwrites p with a copy of b.
func (p *Parsed) Parse(b zab.Block) {
	p.block = zab.Block{Key: append(p.block.Key[:0], b.Key...), Data: append(p.block.Data[:0], b.Data...)}
	p.nodes, p.paths, p.err = p.nodes[:0], p.paths[:0], nil
	if len(b.Key) == 0 || b.Key[0] != nodesKey {
		return
	}
	p.nodes, p.err = unpackNodes(p.nodes, p.block.Data, &p.acls)
	for i := range p.nodes {
		p.paths = append(p.paths, p.nodes[i].path)
	}
}

// Add takes the next block, and keeps no reference to it.
func (l *Loader) Add(b zab.Block) error {
	l.parsed.Parse(b)
	return l.AddParsed(&l.parsed)
}

// AddParsed is Add for a block that has been parsed.
func (l *Loader) AddParsed(p *Parsed) error {
	b := p.block
	var err error
	switch {
	case bytes.Compare(b.Key, l.lastKey) <= 0:
		err = errors.New("its key is out of order")
	case len(b.Key) == 1 && b.Key[0] == headerKey:
		l.header, err = unpackHeader(b.Data)
	case l.lastKey == nil:
		err = errors.New("it comes before the header")
	case b.Key[0] == nodesKey:
		err = l.addNodes(p)
	case b.Key[0] == sessionsKey:
		err = unpackSessions(b.Data, l.builder.AddSession)
	default:
		err = errors.New("its kind is unknown")
	}
	if err != nil {
		return fmt.Errorf("snapshot block %.80q: %w", b.Key, err)
	}
	l.lastKey = append(l.lastKey[:0], b.Key...)
	return nil
}

func (l *Loader) addNodes(p *Parsed) error {
	l.builder.tree.Prefetch(p.paths)
	err := p.err
	for i := 0; i < len(p.nodes) && err == nil; i++ {
		err = l.builder.add(&p.nodes[i])
	}
	return err
}

// Finish returns the tree, once its shape and its digest have checked out.
func (l *Loader) Finish() (*Tree, error) {
	t := l.builder.tree
	if t.header() != l.header {
		return nil, fmt.Errorf("snapshot holds %v, but its header states %v", t.header(), l.header)
	}
	if err := t.checkShape(); err != nil {
		return nil, fmt.Errorf("snapshot is not a sound tree: %w", err)
	}
	return t, nil
}
