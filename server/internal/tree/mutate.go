package tree

import (
	"slices"

	"github.com/zkd/zkd/server/internal/slab"
)

// Every change to a tree goes through insert, remove, update, addSession or
// removeSession. They keep the indexes, the digest, the open images and the
// journal in step.

// undo reverses one change.
type undo struct {
	step    step
	path    string
	before  body
	session *Session
}

type step uint8

const (
	inserted step = iota
	removed
	updated
	sessionAdded
	sessionRemoved
)

// insert adds n, unless its path is taken.
func (t *Tree) insert(n *Node) bool {
	if !t.store(n) {
		return false
	}
	n.data = t.nodes.Data(n.ref)
	t.digest += n.hash()
	for _, image := range t.images {
		image.inserted(n)
	}
	if t.journaling {
		t.journal = append(t.journal, undo{step: inserted, path: n.path})
	}
	return true
}

// store is the part of insert that a [Loader] needs.
func (t *Tree) store(n *Node) bool {
	if n.ref = t.nodes.Insert(n.path, stored{state: n.state}, n.data); n.ref == slab.None {
		return false
	}
	n.acl = t.acls.retain(n.acl)
	t.nodes.Value(n.ref).acl = n.acl.id
	if index, place := t.indexOf(n); index != nil {
		index.Insert(n.ref, place)
	}
	t.dataBytes += int64(len(n.path) + len(n.data))
	return true
}

func (t *Tree) remove(n *Node) {
	for _, image := range t.images {
		image.removing(n)
	}
	if t.journaling {
		t.journal = append(t.journal, undo{step: removed, path: n.path, before: n.kept()})
	}
	if index, place := t.indexOf(n); index != nil {
		index.Delete(n.ref, place)
	}
	t.nodes.Delete(n.path)
	t.acls.release(n.acl)
	t.digest -= n.hash()
	t.dataBytes -= int64(len(n.path) + len(n.data))
}

// update gives n the body next, which has the same kind and tenure.
func (t *Tree) update(n *Node, next *body) {
	for _, image := range t.images {
		image.updating(n)
	}
	if t.journaling {
		t.journal = append(t.journal, undo{step: updated, path: n.path, before: n.kept()})
	}
	if next.acl != n.acl {
		t.acls.release(n.acl)
		next.acl = t.acls.retain(next.acl)
	}
	*t.nodes.Value(n.ref) = stored{next.state, next.acl.id}
	t.nodes.SetData(n.ref, next.data)
	pathHash := hashString(n.path)
	t.digest += next.hashUnder(pathHash) - n.hashUnder(pathHash)
	t.dataBytes += int64(len(next.data) - len(n.data))
	n.body = body{next.state, t.nodes.Data(n.ref), next.acl}
}

func (t *Tree) addSession(s Session) {
	t.sessions.Set(s.ID, s)
	t.digest += s.hash()
	if t.journaling {
		t.journal = append(t.journal, undo{step: sessionAdded, session: &s})
	}
}

func (t *Tree) removeSession(s Session) {
	t.sessions.Delete(s.ID)
	t.digest -= s.hash()
	if t.journaling {
		t.journal = append(t.journal, undo{step: sessionRemoved, session: &s})
	}
}

// Begin makes the tree tentative: what is applied from now on can be undone.
func (t *Tree) Begin() { t.tentative, t.journaling = true, true }

// Tentative reports whether the tree is between Begin and its Confirm or Rollback.
func (t *Tree) Tentative() bool { return t.tentative }

// Expect makes room to undo about so many changes.
func (t *Tree) Expect(changes int) { t.journal = slices.Grow(t.journal, changes) }

// Confirm keeps what was applied since Begin, if anything.
func (t *Tree) Confirm() { t.tentative, t.journaling, t.journal = false, false, nil }

// Rollback undoes what was applied since Begin, if anything.
func (t *Tree) Rollback() {
	t.unwind(0)
	t.Confirm()
}

// unwind undoes changes until the journal holds only keep.
func (t *Tree) unwind(keep int) {
	t.journaling = false
	for i := len(t.journal) - 1; i >= keep; i-- {
		u := &t.journal[i]
		n, _ := t.Lookup(u.path)
		switch u.step {
		case inserted:
			t.remove(&n)
		case removed:
			t.insert(&Node{path: u.path, body: u.before})
		case updated:
			t.update(&n, &u.before)
		case sessionAdded:
			t.removeSession(*u.session)
		case sessionRemoved:
			t.addSession(*u.session)
		}
	}
	t.forget(keep)
}

// forget drops all of the journal but keep, without undoing it.
func (t *Tree) forget(keep int) {
	clear(t.journal[keep:])
	t.journal, t.journaling = t.journal[:keep], t.tentative
	if keep == 0 {
		t.journal = emptied(t.journal)
	}
}
