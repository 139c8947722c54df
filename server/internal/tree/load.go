package tree

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/zkd/zkd/internal/zab"
)

// Loader makes a tree from the blocks of an [Image]. Each block goes through Parse, which does
// all that needs no tree, and then through AddParsed. The two share nothing, so one may work on
// later blocks beside the other. After Finish or an error it is of no further use.
type Loader struct {
	// These are Parse's.
	header  header
	lastKey []byte
	shape   shape

	tree   *Tree
	parsed Parsed // for Add
}

// NewLoader returns a Loader that expects an image's first block.
func NewLoader() *Loader { return &Loader{tree: newEmpty()} }

// Parsed is a block on its way from Parse to AddParsed. The zero value is ready.
type Parsed struct {
	block  zab.Block
	nodes  []Node
	paths  []string
	digest uint64 // of nodes
	stated int64  // the nodes of the whole image, if the header is right
	acls   aclTable
	err    error
}

// Add takes the next block through both steps, and keeps no reference to it.
func (l *Loader) Add(b zab.Block) error {
	l.Parse(b, &l.parsed)
	return l.AddParsed(&l.parsed)
}

// Parse overwrites p with a copy of the next block. If that is bad, AddParsed will say so.
func (l *Loader) Parse(b zab.Block, p *Parsed) {
	p.block = zab.Block{Key: append(p.block.Key[:0], b.Key...), Data: append(p.block.Data[:0], b.Data...)}
	p.nodes, p.paths, p.digest, p.err = p.nodes[:0], p.paths[:0], 0, nil
	switch {
	case bytes.Compare(b.Key, l.lastKey) <= 0:
		p.err = errors.New("its key is out of order")
	case len(b.Key) == 1 && b.Key[0] == headerKey:
		l.header, p.err = unpackHeader(b.Data)
	case l.lastKey == nil:
		p.err = errors.New("it comes before the header")
	case b.Key[0] == nodesKey:
		p.err = l.parseNodes(p)
	case b.Key[0] != sessionsKey:
		p.err = errors.New("its kind is unknown")
	}
	l.lastKey, p.stated = append(l.lastKey[:0], b.Key...), l.header.nodes
}

func (l *Loader) parseNodes(p *Parsed) (err error) {
	p.nodes, err = unpackNodes(p.nodes, p.block.Data, &p.acls)
	for i := 0; i < len(p.nodes) && err == nil; i++ {
		n := &p.nodes[i]
		p.paths, p.digest = append(p.paths, n.path), p.digest+n.hash()
		err = l.shape.add(n.path, &n.state)
	}
	return err
}

// AddParsed adds the next block to the tree.
func (l *Loader) AddParsed(p *Parsed) error {
	err := p.err
	if err == nil && p.block.Key[0] == sessionsKey {
		err = unpackSessions(p.block.Data, l.tree.openSession)
	}
	if err != nil {
		return fmt.Errorf("snapshot block %.80q: %w", p.block.Key, err)
	}
	// A count is no reason to allocate until a good part of it has come.
	if nodes := l.tree.nodes; int64(nodes.Len()) > p.stated/16 {
		nodes.Reserve(int(p.stated))
	}
	l.tree.Prefetch(p.paths)
	for i := range p.nodes {
		l.tree.store(&p.nodes[i]) // no path is taken: Parse saw them rise
	}
	l.tree.digest += p.digest
	return nil
}

// Finish returns the tree, once its shape and its digest have checked out.
func (l *Loader) Finish() (*Tree, error) {
	t := l.tree
	if t.header() != l.header {
		return nil, fmt.Errorf("snapshot holds %v, but its header states %v", t.header(), l.header)
	}
	if err := l.shape.finish(t); err != nil {
		return nil, fmt.Errorf("snapshot is not a sound tree: %w", err)
	}
	return t, nil
}
