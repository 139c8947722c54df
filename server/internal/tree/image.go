package tree

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/tidwall/btree"

	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/slab"
)

// Image is a tree as it was at one moment, read block by block while the tree
// moves on. A node that is about to change or go before the image has reached
// it is copied first. The sessions are a copy-on-write copy.
type Image struct {
	tree      *Tree
	header    header
	nodesLeft int64
	changed   map[slab.Ref]*body         // nil for a node that is newer than the image
	removed   btree.Map[string, *body]   // by path
	sessions  *btree.Map[int64, Session] // nil once all are read

	gathered zab.Block // of nodes, so far
	lastACL  *aclList  // in it
	full     bool

	spare       []byte // see Recycle
	ordinal     uint64 // of the next block
	nextPath    string
	nextSession int64
}

// Image opens an image of the tree, which must not be tentative.
func (t *Tree) Image() *Image {
	i := &Image{
		tree: t, header: t.header(), nodesLeft: int64(t.nodes.Len()),
		changed: make(map[slab.Ref]*body), nextSession: math.MinInt64,
	}
	if t.sessions.Len() > 0 {
		i.sessions = t.sessions.Copy()
	}
	t.images = append(t.images, i)
	return i
}

func (i *Image) awaits(n *Node) bool { return i.nodesLeft > 0 && n.path >= i.nextPath }

func (i *Image) inserted(n *Node) {
	if i.awaits(n) {
		i.changed[n.ref] = nil
	}
}

func (i *Image) updating(n *Node) {
	if !i.awaits(n) {
		return
	}
	if _, known := i.changed[n.ref]; !known {
		saved := n.kept()
		i.changed[n.ref] = &saved
	}
}

func (i *Image) removing(n *Node) {
	i.updating(n)
	if saved := i.changed[n.ref]; saved != nil {
		i.removed.Set(n.path, saved)
	}
	delete(i.changed, n.ref)
}

// Next returns the next block, which is the caller's to keep, or false at the
// end. Equal trees give equal blocks.
func (i *Image) Next() (zab.Block, bool) {
	for !i.Prepare() {
	}
	var b zab.Block
	switch {
	case i.full:
		b, i.gathered, i.lastACL, i.full = i.gathered, zab.Block{}, nil, false
	case i.nodesLeft == 0 && i.sessions == nil:
		return b, false
	case i.ordinal == 0:
		b = zab.Block{Key: []byte{headerKey}, Data: packHeader(i.header)}
	default:
		b = i.nextSessions()
	}
	i.ordinal++
	return b, true
}

// Recycle lets the next block overwrite one that the caller is done with.
func (i *Image) Recycle(b zab.Block) { i.spare = b.Data }

// maxPassed is how many nodes that are newer than the image one Prepare steps over.
const maxPassed = 4096

// Prepare does a bounded part of Next's work, and reports whether that was all. A caller that
// holds a lock can let go of it in between: behind a slow reader, millions of new nodes may have
// come to lie between two of the image's.
func (i *Image) Prepare() bool {
	if i.full || i.ordinal == 0 || i.nodesLeft == 0 {
		return true
	}
	b, passed := &i.gathered, 0
	if b.Data == nil { // a generous guess at a node's size keeps a small tree's block small
		b.Data, i.spare = slices.Grow(i.spare[:0], int(min(blockSize+1024, 256*i.header.nodes))), nil
	}
	for path, n := range i.unread {
		if len(b.Data) >= blockSize || passed == maxPassed {
			i.nextPath = string(path)
			break
		}
		if n.acl == nil {
			passed++
			continue
		}
		if b.Key == nil {
			b.Key = nodeBlockKey(string(path), i.ordinal)
		}
		b.Data, i.lastACL = packNode(b.Data, path, &n, i.lastACL), n.acl
		if i.nodesLeft--; i.nodesLeft == 0 {
			break
		}
	}
	i.full = passed < maxPassed
	return i.full
}

// unread merges the removed nodes into those that are still in the tree, and yields a zero body
// for one that is newer than the image. It forgets each copy once the loop has gone past it.
func (i *Image) unread(yield func(path []byte, n body) bool) {
	removedUpTo := func(last []byte) bool {
		for i.removed.Len() > 0 {
			path, saved, _ := i.removed.Min()
			if last != nil && path > string(last) {
				break
			}
			if !yield([]byte(path), *saved) {
				return false
			}
			i.removed.PopMin()
		}
		return true
	}
	nodes := i.tree.nodes
	for r := range nodes.From(i.nextPath) {
		path := nodes.Key(r)
		if !removedUpTo(path) {
			return
		}
		saved, changed := i.changed[r]
		var n body
		if !changed {
			n = i.tree.bodyAt(r)
		} else if saved != nil {
			n = *saved
		}
		if !yield(path, n) {
			return
		}
		if changed {
			delete(i.changed, r)
		}
	}
	removedUpTo(nil)
}

func (i *Image) nextSessions() zab.Block {
	b := zab.Block{Key: binary.BigEndian.AppendUint64([]byte{sessionsKey}, i.ordinal)}
	sessions := i.sessions
	i.sessions = nil
	sessions.Ascend(i.nextSession, func(id int64, s Session) bool {
		if len(b.Data) >= blockSize {
			i.sessions, i.nextSession = sessions, id
			return false
		}
		b.Data = packSession(b.Data, s)
		return true
	})
	return b
}

// Close ends the image, read or not, so that the tree stops copying for it.
func (i *Image) Close() {
	i.tree.images = slices.DeleteFunc(i.tree.images, func(open *Image) bool { return open == i })
	*i = Image{tree: i.tree}
}
