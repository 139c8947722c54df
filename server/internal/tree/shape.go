package tree

import (
	"errors"
	"fmt"
	"math"
	"strings"
)

// shape verifies that nodes, shown to it in path order, form a tree that txns could have built.
// It needs no tree, so a snapshot is checked on one core while it is loaded on another.
type shape struct {
	// open holds the nodes that may still get children. The path of each is a prefix of the next.
	// Not all are ancestors: "/a-b" comes between "/a" and "/a/b".
	open []openNode
}

type openNode struct {
	path            string
	kind            Kind
	stated, counted int32 // children
}

func (s *shape) add(path string, n *state) error {
	if count := len(s.open); count > 0 && path <= s.open[count-1].path {
		return fmt.Errorf("node %q appears twice, or out of order", path)
	}
	if err := s.closeBefore(path); err != nil {
		return err
	}
	if err := s.adopt(path, n); err != nil {
		return fmt.Errorf("node %q: %w", path, err)
	}
	s.open = append(s.open, openNode{path: path, kind: n.kind, stated: n.children})
	return nil
}

// closeBefore checks and forgets the nodes that can have no descendant at path or after it.
func (s *shape) closeBefore(path string) error {
	for last := len(s.open) - 1; last >= 0; last-- {
		n := &s.open[last]
		if rest, ok := strings.CutPrefix(path, n.path); ok && (rest[0] <= '/' || n.path == rootPath) {
			break
		}
		if n.stated != n.counted {
			return fmt.Errorf("node %q counts %d children and has %d", n.path, n.stated, n.counted)
		}
		s.open = s.open[:last]
	}
	return nil
}

// adopt counts a node among its parent's children.
func (s *shape) adopt(path string, n *state) error {
	if path == rootPath {
		return checkPlace(path, n, true, Persistent)
	}
	// All that are open are prefixes of path, so the length tells them apart.
	length := len(ParentOf(path))
	for i := len(s.open) - 1; i >= 0; i-- {
		if parent := &s.open[i]; len(parent.path) == length {
			parent.counted++
			return checkPlace(path, n, true, parent.kind)
		}
	}
	return checkPlace(path, n, false, Persistent)
}

// finish checks what only the whole tree can show.
func (s *shape) finish(t *Tree) error {
	for _, view := range systemNodes() {
		if !t.Has(view.Path) {
			return fmt.Errorf("node %q is missing", view.Path)
		}
	}
	for r := range t.ephemerals.From(t.belowOwned(math.MinInt64, "")) {
		if err := t.checkOwner(&t.nodes.Value(r).state); err != nil {
			return fmt.Errorf("node %q: %w", t.nodes.Key(r), err)
		}
	}
	return s.closeBefore("")
}

func (t *Tree) checkShape() error {
	var s shape
	for r := range t.nodes.From("") {
		if err := s.add(string(t.nodes.Key(r)), &t.nodes.Value(r).state); err != nil {
			return err
		}
	}
	return s.finish(t)
}

// checkPlace verifies that a node may stand at path.
func checkPlace(path string, n *state, parentExists bool, parent Kind) error {
	switch {
	case !ValidPath(path):
		return errors.New("the path is malformed")
	case !parentExists:
		return errors.New("its parent is missing")
	case parent == Ephemeral:
		return errors.New("its parent is ephemeral")
	case !n.kind.fits(n.tenure), n.kind != Persistent && isSystem(path):
		return fmt.Errorf("it cannot be of kind %d with owner or TTL %d", n.kind, n.tenure)
	}
	return nil
}

func (t *Tree) checkOwner(n *state) error {
	if n.kind != Ephemeral {
		return nil
	}
	if _, open := t.sessions.Get(n.tenure); !open {
		return fmt.Errorf("its session %#x is not open", uint64(n.tenure))
	}
	return nil
}
