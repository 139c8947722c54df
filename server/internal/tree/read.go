package tree

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/zkd/zkd/server/internal/slab"
)

// Lookup returns the node at path. It does not copy the data.
func (t *Tree) Lookup(path string) (Node, bool) {
	if r := t.nodes.Find(path); r != slab.None {
		return Node{t.bodyAt(r), path, r}, true
	}
	return Node{}, false
}

// Has reports whether there is a node at path.
func (t *Tree) Has(path string) bool { return t.nodes.Find(path) != slab.None }

// Prefetch speeds up the next use of each of paths.
func (t *Tree) Prefetch(paths []string) { t.nodes.Prefetch(paths) }

// prefetched yields paths, and prefetches a few at a time on the way.
func (t *Tree) prefetched(paths []string) iter.Seq[string] {
	const stride = 64
	return func(yield func(string) bool) {
		for i, path := range paths {
			if i%stride == 0 {
				t.Prefetch(paths[i:min(i+stride, len(paths))])
			}
			if !yield(path) {
				return
			}
		}
	}
}

// Get returns a copy of the node at path.
func (t *Tree) Get(path string) (NodeView, bool) {
	if n, ok := t.Lookup(path); ok {
		return n.view(), true
	}
	return NodeView{}, false
}

// Walk yields a copy of every node in byte order of path, so parents come
// before their children.
func (t *Tree) Walk() iter.Seq[NodeView] {
	return func(yield func(NodeView) bool) {
		for r := range t.nodes.From("") {
			if n := t.nodeAt(r); !yield(n.view()) {
				return
			}
		}
	}
}

// seekCost is about how many nodes can be stepped over in the time of one search.
const seekCost = 16

// Children yields the names of parent's children, in byte order. The bytes
// are the tree's own.
func (t *Tree) Children(parent *Node) iter.Seq[[]byte] {
	ref, count := parent.ref, parent.children // its path would escape, and cost every read an allocation
	return func(yield func([]byte) bool) {
		if count == 0 {
			return
		}
		prefix := ChildPrefix(string(t.nodes.Key(ref)))
		left, from, passed := count, prefix+"\x00", 0
		for seek := true; seek; {
			seek = false
			for r := range t.nodes.From(from) {
				path := t.nodes.Key(r)
				name := path[len(prefix):]
				if slash := bytes.IndexByte(name, '/'); slash >= 0 {
					if passed++; passed < seekCost {
						continue
					}
					from, seek = pastDescendants(string(path[:len(prefix)+slash+1])), true
					break
				}
				passed = 0
				if left--; !yield(name) || left == 0 {
					return
				}
			}
		}
	}
}

// descendants yields all that lies below path. The tree's shape must not change meanwhile.
func (t *Tree) descendants(path string) iter.Seq[slab.Ref] {
	return func(yield func(slab.Ref) bool) {
		prefix := ChildPrefix(path)
		within := t.nodes.Below(pastDescendants(prefix))
		for r := range t.nodes.From(prefix + "\x00") {
			if !within(r) || !yield(r) {
				return
			}
		}
	}
}

// CountDescendants returns the number of nodes below n, at any depth.
func (t *Tree) CountDescendants(n *Node) int {
	prefix := ChildPrefix(n.path)
	return t.nodes.Rank(pastDescendants(prefix)) - t.nodes.Rank(prefix+"\x00")
}

// Ephemerals returns the paths of a session's nodes, sorted.
func (t *Tree) Ephemerals(session int64) []string {
	return t.appendEphemerals(slices.Grow([]string(nil), t.CountEphemerals(session)), session, "")
}

// CountEphemerals returns how many nodes a session has, without reading them.
func (t *Tree) CountEphemerals(session int64) int {
	through := func(r slab.Ref) bool { return t.nodes.Value(r).tenure <= session }
	return t.ephemerals.Rank(through) - t.ephemerals.Rank(t.belowOwned(session, ""))
}

// EphemeralsWithPrefix returns those of [Tree.Ephemerals] that start with prefix.
func (t *Tree) EphemeralsWithPrefix(session int64, prefix string) []string {
	return t.appendEphemerals(nil, session, prefix)
}

func (t *Tree) appendEphemerals(paths []string, session int64, prefix string) []string {
	for r := range t.ephemerals.From(t.belowOwned(session, prefix)) {
		path := string(t.nodes.Key(r))
		if t.nodes.Value(r).tenure != session || !strings.HasPrefix(path, prefix) {
			break
		}
		paths = append(paths, path)
	}
	return paths
}
