package tree

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
)

// Event is a change that watches may care about.
type Event struct {
	Type wire.EventType
	Path string
	ACL  []wire.ACL // of the node at Path: only those who may read it are told
}

// Outcome is what clients learn of a txn. Apply reuses its slices.
type Outcome struct {
	Code   wire.Code // for the reply's header
	Reply  []byte    // the reply's body
	Events []Event
}

func (out *Outcome) emit(t wire.EventType, n *Node) {
	out.Events = append(out.Events, Event{t, n.path, n.ACL()})
}

// Apply makes txn part of the tree, and overwrites out. It keeps none of
// txn's slices. An error means that txn was not planned against this state,
// and leaves the tree as it was.
func (t *Tree) Apply(z zab.Zxid, txn *Txn, out *Outcome) error {
	*out = Outcome{Reply: out.Reply[:0], Events: emptied(out.Events)}
	at := moment{int64(z), txn.Time}
	var err error
	switch {
	case txn.Code != wire.OK:
		reportFailure(txn, out)
	case txn.Op == wire.OpCreateSession:
		err = t.openSession(Session{txn.Session, txn.TimeoutMs, txn.Password})
	case txn.Op == wire.OpCloseSession:
		err = t.closeSession(at, txn.Session, out)
	case txn.Op == wire.OpMulti:
		err = t.applyMulti(at, txn.Changes, out)
	case len(txn.Changes) == 1:
		err = t.applyChange(at, &txn.Changes[0], out)
	default:
		err = fmt.Errorf("it has %d changes", len(txn.Changes))
	}
	if t.nodes.Pack(); err != nil {
		return fmt.Errorf("txn %v (%v) does not fit the tree: %w", z, txn.Op, err)
	}
	return nil
}

// moment is when a change happens.
type moment struct{ zxid, timeMs int64 }

func reportFailure(txn *Txn, out *Outcome) {
	if len(txn.Changes) == 0 {
		out.Code = txn.Code
		return
	}
	// A multi that fails in one of its parts is answered with OK.
	for i := range txn.Changes {
		out.Reply = wire.AppendFailedPart(out.Reply, txn.Changes[i].Code)
	}
	out.Reply = wire.AppendPartsEnd(out.Reply)
}

func (t *Tree) openSession(s Session) error {
	if _, open := t.sessions.Get(s.ID); open || s.ID == 0 {
		return fmt.Errorf("session ID %#x is not free", uint64(s.ID))
	}
	t.addSession(s)
	return nil
}

func (t *Tree) closeSession(at moment, id int64, out *Outcome) error {
	s, open := t.sessions.Get(id)
	if !open {
		return fmt.Errorf("session %#x is not open", uint64(id))
	}
	paths := t.Ephemerals(id)
	out.Events = slices.Grow(out.Events, 2*len(paths))
	for path := range t.prefetched(paths) {
		n, _ := t.Lookup(path)
		t.unlinkChild(at, &n, out)
	}
	t.removeSession(s)
	return nil
}

func (t *Tree) applyMulti(at moment, changes []Change, out *Outcome) error {
	start := len(t.journal)
	t.journaling = true
	for i := range changes {
		c := &changes[i]
		result := c.Op
		if result == wire.OpCreateContainer || result == wire.OpCreateTTL {
			result = wire.OpCreate2
		}
		out.Reply = wire.AppendPart(out.Reply, result, wire.OK)
		if err := t.applyChange(at, c, out); err != nil {
			t.unwind(start)
			return err
		}
	}
	if !t.tentative {
		t.forget(start)
	}
	out.Reply = wire.AppendPartsEnd(out.Reply)
	return nil
}

func (t *Tree) applyChange(at moment, c *Change, out *Outcome) error {
	var err error
	switch n, exists := t.Lookup(c.Path); {
	case c.Op.IsCreate() && exists:
		err = errors.New("the node exists")
	case c.Op.IsCreate():
		err = t.create(at, c, out)
	case !exists:
		err = errors.New("no such node")
	case c.Op == wire.OpDelete:
		err = t.delete(at, &n, out)
	case c.Op == wire.OpSetData || c.Op == wire.OpReconfig:
		err = t.setData(at, &n, c, out)
	case c.Op == wire.OpSetACL:
		err = t.setACL(&n, c, out)
	case c.Op != wire.OpCheck:
		err = errors.New("unknown kind of change")
	}
	if err != nil {
		return fmt.Errorf("%v %q: %w", c.Op, c.Path, err)
	}
	return nil
}

func (t *Tree) create(at moment, c *Change, out *Outcome) error {
	n := &Node{path: c.Path}
	n.acl, n.state = t.acls.intern(c.ACL), state{
		kind: c.Kind, tenure: c.Tenure,
		czxid: at.zxid, mzxid: at.zxid, pzxid: at.zxid, ctime: at.timeMs, mtime: at.timeMs,
	}
	parent, found := t.Lookup(ParentOf(c.Path))
	if err := cmp.Or(checkPlace(n.path, &n.state, found, parent.kind), t.checkOwner(&n.state)); err != nil {
		return err
	}
	if c.Version != parent.creates+1 {
		return fmt.Errorf("the parent's create count is %d, and cannot become %d", parent.creates, c.Version)
	}
	n.setData(c.Data)
	t.insert(n)
	next := parent.body
	next.creates, next.children, next.pzxid = c.Version, parent.children+1, at.zxid
	t.update(&parent, &next)
	if quota, ok := statsOwner(n.path); ok {
		t.writeUsage(n, t.measure(quota).String())
	}
	t.charge(n.path, usage{1, int64(len(c.Data))})

	out.emit(wire.EventCreated, n)
	out.emit(wire.EventChildrenChanged, &parent)
	out.Reply = wire.AppendString(out.Reply, n.path)
	if c.Op != wire.OpCreate {
		stat := n.Stat()
		stat.DataLength = int32(len(c.Data)) // as sent, even if a quota's count replaced it
		out.Reply = wire.AppendStat(out.Reply, stat)
	}
	return nil
}

func (t *Tree) delete(at moment, n *Node, out *Outcome) error {
	if n.children > 0 || isSystem(n.path) {
		return errors.New("the node has children, or is one of the server's own")
	}
	t.unlinkChild(at, n, out)
	return nil
}

func (t *Tree) unlinkChild(at moment, n *Node, out *Outcome) {
	t.remove(n)
	parent, _ := t.Lookup(ParentOf(n.path))
	next := parent.body
	next.children, next.pzxid = parent.children-1, at.zxid
	t.update(&parent, &next)
	t.charge(n.path, usage{-1, -int64(len(n.data))})
	out.emit(wire.EventDeleted, n)
	out.emit(wire.EventChildrenChanged, &parent)
}

func (t *Tree) setData(at moment, n *Node, c *Change, out *Outcome) error {
	if c.Op == wire.OpSetData && c.Version != n.version+1 {
		return fmt.Errorf("version %d cannot become %d", n.version, c.Version)
	}
	grown := int64(len(c.Data) - len(n.data))
	next := n.body
	next.setData(c.Data)
	next.version, next.mzxid, next.mtime = c.Version, at.zxid, at.timeMs
	t.update(n, &next)
	t.charge(n.path, usage{0, grown})

	out.emit(wire.EventDataChanged, n)
	if c.Op == wire.OpReconfig {
		out.Reply = next.AppendData(out.Reply)
	}
	out.Reply = wire.AppendStat(out.Reply, next.Stat())
	return nil
}

func (t *Tree) setACL(n *Node, c *Change, out *Outcome) error {
	if c.Version != n.aversion+1 {
		return fmt.Errorf("ACL version %d cannot become %d", n.aversion, c.Version)
	}
	next := n.body
	next.acl, next.aversion = t.acls.intern(c.ACL), c.Version
	t.update(n, &next)
	out.Reply = wire.AppendStat(out.Reply, n.Stat())
	return nil
}
