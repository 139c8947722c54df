package replica

import (
	"bytes"
	"time"

	"github.com/zkd/zkd/internal/acl"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/tree"
)

// leadership is what only an established leader keeps.
type leadership struct {
	planner  *tree.Planner    // judges requests against the tree plus all that is proposed
	leases   map[int64]*Lease // the sessions whose close has not been proposed
	sweep    sweep
	earliest time.Time // no lease ends before it
	ticks    int       // since the digest was shared,
	shared   zab.Zxid  // and where the tree was then
	scratch  []byte
}

func (r *Replica) startLeading(unlogged []zab.Member) {
	now := r.cfg.Now()
	r.lead = &leadership{
		planner: tree.NewPlanner(r.tree, r.cfg.Rules),
		leases:  map[int64]*Lease{},
		sweep:   sweep{next: now.Add(r.cfg.SweepInterval)},
	}
	// Nobody knows when the last leader heard from them, so each gets a full timeout.
	for _, session := range r.tree.Sessions() {
		timeout := millis(session.TimeoutMs)
		r.lead.grant(session.ID, timeout, now, tree.Origin{})
	}
	r.logMembers(unlogged)
}

// logMembers proposes the configured members, if quorum says that the log should have them.
func (r *Replica) logMembers(unlogged []zab.Member) {
	if at, ok := r.nextSlot(); ok && unlogged != nil {
		r.proposeMembership(at, unlogged, writeNote{}, tree.Origin{})
	}
}

// slot is the place and time of the next txn.
type slot struct {
	zxid zab.Zxid
	now  time.Time
}

func (s slot) ms() int64 { return s.now.UnixMilli() }

// nextSlot fails once this leader is on its way out. A request is then
// dropped: its member submits it to the next leader, or closes the connection.
func (r *Replica) nextSlot() (slot, bool) {
	zxid, ok := r.node.NextZxid()
	if !ok || r.lead == nil {
		return slot{}, false
	}
	return slot{zxid, r.cfg.Now()}, true
}

// CanPropose reports whether this member leads, and is not on its way out.
func (r *Replica) CanPropose() bool {
	_, ok := r.nextSlot()
	return ok
}

func (r *Replica) encode(txn *tree.Txn, origin tree.Origin, xid int32) []byte {
	txn.Origin, txn.Xid = origin, xid
	r.lead.scratch = r.codec.Append(r.lead.scratch[:0], txn)
	return bytes.Clone(r.lead.scratch)
}

func (r *Replica) propose(txn *tree.Txn, origin tree.Origin, xid int32) {
	r.node.Propose(r.encode(txn, origin, xid))
}

// act runs on the leader, and turns a client's write into a txn. One that fails is logged too:
// it was judged against proposals that may never commit, so its error is true only if they do.
func (w writeNote) act(r *Replica, from zab.ID) {
	at, ok := r.nextSlot()
	if !ok {
		return
	}
	origin := tree.Origin{Member: from, Conn: w.conn}
	lease := r.lead.leases[w.caller.Session]
	successor, isHandover := r.asksForHandover(w)
	switch {
	case lease == nil:
		// Its close is already in the log, and will close the connection.
	case lease.Owner != origin:
		// The client has moved on, and may have looked for this write and found
		// nothing. The note goes even to ourselves by way of the node, so that
		// no connection closes in the middle of handling its request.
		r.node.Tell(from, movedNote{conn: w.conn}.encode())
	case w.op == wire.OpCloseSession:
		r.closeSession(at, w.caller.Session, origin, w.xid)
	case w.op == wire.OpReconfig:
		r.reconfigure(at, w, origin)
	case isHandover:
		r.handOverOnRequest(at, w, successor, origin)
	default:
		r.propose(r.lead.planner.Write(at.zxid, at.ms(), w.caller, w.op, w.body), origin, w.xid)
	}
}

func (n movedNote) act(r *Replica, _ zab.ID) {
	if c := r.conns.byID[n.conn]; c != nil {
		r.Hangup(c)
	}
}

// Write makes a leader propose a write on nobody's behalf, past every ACL, and
// returns how it will end if it commits.
func (r *Replica) Write(op wire.Op, body []byte) wire.Code {
	at, ok := r.nextSlot()
	if !ok {
		return wire.SystemError
	}
	txn := r.lead.planner.Write(at.zxid, at.ms(), tree.Caller{Identities: []acl.Identity{{Scheme: acl.SchemeSuper}}}, op, body)
	r.propose(txn, tree.Origin{}, 0)
	return txn.Code
}
