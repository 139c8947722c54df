package tree

import (
	"errors"
	"fmt"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/server/internal/slab"
)

// Check verifies everything that the tree keeps twice: indexes, child counts,
// totals and the digest. It reads every node.
func (t *Tree) Check() error {
	if err := t.checkShape(); err != nil {
		return err
	}
	var digest uint64
	var dataBytes int64
	indexed, aclUsers := 0, make(map[*aclList]int)
	for r := range t.nodes.From("") {
		n := t.nodeAt(r)
		if t.nodes.Find(n.path) != r {
			return fmt.Errorf("node %q cannot be found by its path", n.path)
		}
		if index, place := t.indexOf(&n); index != nil {
			if indexed++; index.At(place) != r {
				return fmt.Errorf("node %q is missing from an index", n.path)
			}
		}
		if n.dataSum != format.Checksum(0, n.data) {
			return fmt.Errorf("node %q has data that fails its checksum", n.path)
		}
		aclUsers[n.acl]++
		digest += n.hash()
		dataBytes += int64(len(n.path) + len(n.data))
	}
	for r := range t.nodes.From("") {
		if list := t.bodyAt(r).acl; list.users != aclUsers[list] {
			return fmt.Errorf("the ACL of %q counts %d users and has %d", t.nodes.Key(r), list.users, aclUsers[list])
		}
	}
	for _, s := range t.Sessions() {
		digest += s.hash()
	}
	switch {
	case t.ephemerals.Len()+t.perishable.Len() != indexed, len(t.acls.lists) != len(aclUsers):
		return errors.New("an index and the tree differ in what they hold")
	case dataBytes != t.dataBytes:
		return fmt.Errorf("the tree holds %d bytes and counts %d", dataBytes, t.dataBytes)
	case digest != t.digest:
		return fmt.Errorf("the running digest is %016x, and the tree's is %016x", t.digest, digest)
	}
	return nil
}

// checkShape verifies that the nodes form a tree that txns could have built.
func (t *Tree) checkShape() error {
	for _, view := range systemNodes() {
		if !t.Has(view.Path) {
			return fmt.Errorf("node %q is missing", view.Path)
		}
	}
	counts, err := t.countChildren()
	if err != nil {
		return err
	}
	for r := range t.nodes.From("") {
		if children := t.nodes.Value(r).children; children != counts[r] {
			return fmt.Errorf("node %q counts %d children and has %d", t.nodes.Key(r), children, counts[r])
		}
	}
	return nil
}

// countChildren checks each node's place, and returns how many each parent has.
func (t *Tree) countChildren() (map[slab.Ref]int32, error) {
	counts := make(map[slab.Ref]int32)
	var parent Node
	for r := range t.nodes.From("") {
		path := string(t.nodes.Key(r))
		if ParentOf(path) != parent.path {
			parent, _ = t.Lookup(ParentOf(path))
		}
		if err := t.checkPlace(path, &t.nodes.Value(r).state, &parent); err != nil {
			return nil, fmt.Errorf("node %q: %w", path, err)
		}
		if r != parent.ref {
			counts[parent.ref]++
		}
	}
	return counts, nil
}

// checkPlace verifies that a node may stand at path, under what Lookup found as its parent.
func (t *Tree) checkPlace(path string, n *state, parent *Node) error {
	switch {
	case !ValidPath(path):
		return errors.New("the path is malformed")
	case parent.ref == slab.None:
		return errors.New("its parent is missing")
	case parent.kind == Ephemeral:
		return errors.New("its parent is ephemeral")
	case !n.kind.fits(n.tenure), n.kind != Persistent && isSystem(path):
		return fmt.Errorf("it cannot be of kind %d with owner or TTL %d", n.kind, n.tenure)
	case n.kind == Ephemeral:
		if _, open := t.sessions.Get(n.tenure); !open {
			return fmt.Errorf("its session %#x is not open", uint64(n.tenure))
		}
	}
	return nil
}
