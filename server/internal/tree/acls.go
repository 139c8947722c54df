package tree

import (
	"slices"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server/internal/slab"
)

// aclList is an access control list that any number of nodes share.
type aclList struct {
	entries []wire.ACL
	key     string // entries in the client protocol's encoding
	sum     uint64
	users   int
	id      aclID // while it has users
}

type aclID uint32

// aclTable stores each distinct list once, for as long as a node uses it.
type aclTable struct {
	lists   map[string]*aclList
	byID    slab.Pool[*aclList]
	last    *aclList // runs of nodes have the same list
	scratch []byte
}

// intern returns the shared form of entries. It joins the table once retained.
func (t *aclTable) intern(entries []wire.ACL) *aclList {
	if t.last != nil && slices.Equal(t.last.entries, entries) {
		return t.last
	}
	t.scratch = wire.AppendACLs(t.scratch[:0], entries)
	t.last = t.lists[string(t.scratch)]
	if t.last == nil {
		key := string(t.scratch)
		t.last = &aclList{entries: slices.Clone(entries), key: key, sum: hashString(key)}
	}
	return t.last
}

func (t *aclTable) get(id aclID) *aclList { return *t.byID.At(uint32(id)) }

// retain returns the list to use: two that were made before either was
// retained, or one that a rollback revives, must not both join.
func (t *aclTable) retain(list *aclList) *aclList {
	if list.users == 0 {
		if twin := t.lists[list.key]; twin != nil {
			list, t.last = twin, twin
		} else {
			t.lists[list.key], list.id = list, aclID(t.byID.Add(list))
		}
	}
	list.users++
	return list
}

func (t *aclTable) release(list *aclList) {
	if list.users--; list.users == 0 {
		t.byID.Free(uint32(list.id))
		delete(t.lists, list.key)
	}
}
