package sim

import (
	"slices"
	"time"

	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/quorum"
	"github.com/zkd/zkd/server/internal/replica"
)

// This file is I17, on the connections that are kept through an election, and the faults that aim
// at them. That replies keep their order, that no write lands twice and that every owed event
// arrives is checked on any connection, in replies.go, sessions.go and watches.go.

// graces is what a member may have for an ElectionGrace. It draws one at each start.
type graces [2]time.Duration

// A member without a grace logs no resumes when it leads, and so stands for the first release too.
func (w *world) drawGrace() time.Duration {
	if w.graces[0] != w.graces[1] && w.oneIn(3) {
		return w.graces[1]
	}
	return w.graces[0]
}

type writeID struct {
	session int64
	xid     int32
}

// sentWrite links a write to the one before it on its connection.
func (c *checker) sentWrite(conn *connection, q *call) {
	q.previous, conn.lastWrite = conn.lastWrite, q
	c.writes[writeID{conn.client.session, q.xid}] = q
}

// checkWrite runs on the txn that has just been chosen.
func (c *checker) checkWrite() {
	switch q := c.writes[writeID{c.txn.Session, c.txn.Xid}]; {
	case q == nil:
	case q.previous != nil && !q.previous.chosen && !q.isAbandonedClose():
		violate("I17", "write #%d of session %x is chosen, though #%d before it was dropped", q.xid, c.txn.Session, q.previous.xid)
	case q.untaken:
		violate("I17", "write #%d of session %x is chosen, though it reached a member that was stopping", q.xid, c.txn.Session)
	default:
		q.chosen = true
	}
}

// isAbandonedClose reports whether a close has outlived its connection. It may then pass the
// writes that were dropped with it: to everyone else, that is an expiry.
func (q *call) isAbandonedClose() bool {
	return q.op == wire.OpCloseSession && q.conn.client.conn != q.conn
}

// connectionsTo visits the connections on which a client has a session with m.
func (w *world) connectionsTo(m *member, visit func(*connection)) {
	for _, c := range w.clients {
		if c.ready() && c.conn.member == m {
			visit(c.conn)
		}
	}
}

// timeHolds notes since when each client has been kept waiting, across any number of elections.
func (c *checker) timeHolds(m *member, effect quorum.Effect) {
	switch effect.(type) {
	case quorum.Halt:
		c.w.connectionsTo(m, func(conn *connection) {
			if conn.heldSince.IsZero() {
				conn.heldSince = m.clock()
			} else {
				c.w.reached.hit(heldAgain)
			}
		})
	case quorum.Serve:
		c.w.connectionsTo(m, func(conn *connection) {
			if len(conn.pending) == 0 || !conn.pending[0].arrived {
				conn.heldSince = time.Time{}
			}
		})
	}
}

// checkGrace runs after a tick.
func (c *checker) checkGrace(m *member) {
	if !m.up() || m.status.Serving {
		return
	}
	c.w.connectionsTo(m, func(conn *connection) {
		if held := m.clock().Sub(conn.heldSince); held >= min(m.grace, c.w.sessionTimeout/6) {
			violate("I17", "%v has kept %s waiting for %v", m, conn.client.name, held)
		}
	})
}

// holds counts what a member's last step did with its held clients.
func (c Coverage) holds(m *member, was, now replica.Holds) {
	c[heldAndClosed] += int(now.Closed - was.Closed)
	c[resubmitted] += int(now.Resubmitted - was.Resubmitted)
	if now.Kept == was.Kept {
		return
	}
	c[kept] += int(now.Kept - was.Kept)
	if m.status.Quorum.Role == zab.Leading {
		c.hit(keptByLeader)
	} else if m.lastSync().Kind == quorum.SyncTrunc {
		c.hit(keptThroughTrunc)
	}
}

// lastSync returns how the member was last brought up to date.
func (m *member) lastSync() quorum.Sync {
	for _, r := range slices.Backward(m.reports) {
		if r.Event == quorum.SyncFinished {
			return r.Sync
		}
	}
	return quorum.Sync{}
}

// awaitReplies begins the calm. Clients wait for ever now, and ping so that their sessions last. So
// each request that is still open must be answered, or its connection closed.
func (r *run) awaitReplies() {
	waiting := 0
	for _, c := range r.clients {
		if !c.ready() || len(c.conn.pending) == 0 {
			continue
		}
		conn, last := c.conn, c.conn.pending[len(c.conn.pending)-1]
		var keepAlive func(pings int)
		keepAlive = func(pings int) {
			switch {
			case last.done || c.conn != conn:
				waiting--
			case pings == 0:
				violate("I17", "%s's request #%d is never answered, though its connection stays open", c.name, conn.pending[0].xid)
			default:
				c.ping()
				r.after(2*tick, func() { keepAlive(pings - 1) })
			}
		}
		waiting++
		keepAlive(100)
	}
	r.await("the open requests to end", func() bool { return waiting == 0 })
}

// vanish gives the connection up without the server's ever hearing of it.
func (c *client) vanish() {
	c.w.logf("%s leaves its connection half open", c.name)
	c.conn = nil
	c.watches.disconnected(c)
}

// desert has a client leave a write behind on a follower that is losing its leader, and go on
// elsewhere. The follower comes back while it still holds the write, to that leader or the next.
func (r *run) desert(*member) {
	c, leader := pick(r.rng, r.clients...), r.leader()
	if leader == nil || !c.ready() || c.conn.member == leader {
		return
	}
	left := c.conn.member
	r.net.partition(left)
	c.set(r.somePath())
	c.vanish()
	c.connect(r.other(left))
	r.after(r.between(0, tick), func() {
		r.net.lane(left, leader).cut(0)
		r.net.sever(left, leader, left, leader)
		if r.oneIn(2) && !r.calm {
			leader.crash()
		}
		r.net.heal()
	})
}

// electTwice takes the next leader away too, at about the moment when it begins to serve.
func (r *run) electTwice(*member) {
	strike := func() {
		if leader := r.leader(); leader != nil && !r.calm {
			pick(r.rng, (*member).crash, r.handOver, r.cutOff)(leader)
		}
	}
	strike()
	r.after(r.between(5*time.Millisecond, 2*tick), strike)
}

// shutDown is a planned stop, which is sometimes cut short.
func (r *run) shutDown(m *member) {
	if m.paused {
		return
	}
	m.drain()
	m.later(r.between(0, tick), func() {
		if m.replica.HandOver() != zab.Nobody {
			r.reached.hit(handedOver)
		}
		m.later(r.between(0, 2*tick), m.crash)
		m.settle()
	})
}

func (m *member) drain() {
	m.w.logf("%v drains", m)
	m.replica.Drain()
	m.settle()
}
