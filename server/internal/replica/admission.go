package replica

import (
	"slices"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/server/internal/tree"
)

// A write waits at its client's own member until the leader has room for it. So no burst can fill
// the links or the disks, and what keeps sessions and members alive goes ahead of it.
type waitingWrite struct {
	conn *Conn
	op   wire.Op
	note []byte
}

// submit sends a request on its way to the log. It does not go through tell,
// which would put every write on the heap.
func (r *Replica) submit(c *Conn, q *request) {
	if !q.sent {
		q.sent, q.identities = true, uint16(len(c.identities))
	}
	// One that is submitted again is judged without the logins that came behind it.
	caller := tree.Caller{Session: c.session, Identities: c.identities[:q.identities]}
	w := writeNote{conn: c.id, caller: caller, xid: q.Xid, op: q.Op, body: q.Body}
	if r.holding.epoch == 0 {
		q.Body = nil // it will never be needed again
	}
	switch {
	case len(r.waiting) > 0 || !r.node.HasRoom():
		r.waiting = append(r.waiting, waitingWrite{c, q.Op, w.encode()})
	case r.lead != nil:
		w.act(r, r.leader)
	default:
		r.node.Tell(r.leader, w.encode())
	}
}

// sendWaiting sends on the writes that there is now room for, and reports whether there were any.
func (r *Replica) sendWaiting() (sent bool) {
	for ; len(r.waiting) > 0 && r.node.HasRoom(); sent = true {
		note := r.waiting[0].note
		r.waiting[0], r.waiting = waitingWrite{}, r.waiting[1:]
		if r.lead != nil {
			r.readNote(r.leader, note)
		} else {
			r.node.Tell(r.leader, note)
		}
	}
	return sent
}

// reviewWaiting runs once a tick. A client that we keep waiting counts as heard, since its
// connection may not be read meanwhile. The writes of one that has gone are dropped, all together
// so that none is left behind a gap: no limit on connections counts them any more. Its close
// stays, since clients do not wait long for that answer, and its locks should go now.
func (r *Replica) reviewWaiting() {
	r.waiting = slices.DeleteFunc(r.waiting, func(w waitingWrite) bool {
		return w.conn.state == closed && w.op != wire.OpCloseSession
	})
	for _, w := range r.waiting {
		w.conn.markHeard()
	}
}
