package tree

import (
	"errors"
	"fmt"

	"github.com/zkd/zkd/internal/format"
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
