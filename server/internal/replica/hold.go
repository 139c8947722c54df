package replica

import (
	"time"

	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/quorum"
	"github.com/zkd/zkd/server/internal/tree"
)

// This file keeps clients' connections through an election. A held connection is sent nothing,
// not even the answer to a ping, and what it sends waits. The sync then shows exactly which of
// its writes survived. docs/sync.md has the steps, H1 to H5.

// Holds counts what has become of clients when this member lost its leader.
type Holds struct {
	Kept, Closed uint64 // connections
	Resubmitted  uint64 // writes
}

// holding is what a member needs to go on where it stopped.
type holding struct {
	Holds
	epoch uint32 // in which it last served, or zero if the clients of that epoch cannot be kept

	diff *heldDiff
}

// heldDiff is what a sync has brought, and held clients have yet to hear of.
type heldDiff struct {
	entries []zab.Entry
	// What to go back to before they are applied again.
	applied  zab.Zxid
	logBytes int64
}

// hold makes a connection wait for the next leader. A client may be silent for a third of its
// timeout before it pings, and needs some of the rest to find another member. So it is held for a
// sixth at most, counted from the first election since it last heard from us. (H1)
func (r *Replica) hold(c *Conn) {
	c.held = true
	if c.heldUntil.IsZero() {
		c.heldUntil = r.cfg.Now().Add(min(r.cfg.ElectionGrace, c.timeout/6))
	}
	if len(c.queue) > 0 && !c.queue[0].isLogged() {
		c.queue[0].sent = false // a sync, whose barrier is forgotten
	}
}

// reviewHeld closes the held connections that can be kept no longer, and reports whether any is left.
func (r *Replica) reviewHeld() (anyLeft bool) {
	status, now := r.node.Status(), r.cfg.Now()
	_, isMember := status.Membership.Find(r.cfg.Quorum.ID)
	mayKeep := r.holding.epoch != 0 && isMember && !status.Refused && status.Epochs.Standing == zab.Intact
	r.conns.each(func(c *Conn) {
		if c.held && (!mayKeep || !now.Before(c.heldUntil)) {
			r.Hangup(c)
		}
		anyLeft = anyLeft || c.held
	})
	return anyLeft
}

// closeHeld gives up on them all: what became of their requests can no longer be known.
func (r *Replica) closeHeld() {
	r.holding.epoch = 0
	r.reviewHeld()
}

// gather keeps the entries that come between a halt and the next Serve, if a held client is to
// hear of them. It reports whether it did. (H2)
func (r *Replica) gather(entries []zab.Entry) bool {
	h := &r.holding
	if h.diff == nil {
		if r.mode == serving || !r.reviewHeld() {
			return false
		}
		h.diff = &heldDiff{applied: r.applied, logBytes: r.checkpoints.logBytes}
	}
	h.diff.entries = append(h.diff.entries, entries...)
	return true
}

// settle tells held clients what the sync has brought, now that it is committed. (H3)
func (r *Replica) settle(e quorum.Serve) {
	h := &r.holding
	// A leader that does not log resumes may have moved a session, and we would not see it.
	if e.PledgedSince == 0 || e.PledgedSince > h.epoch+1 {
		h.epoch = 0
	}
	r.reviewHeld()
	r.replayDiff()
	h.epoch = 0
	if e.PledgedSince != 0 && r.cfg.ElectionGrace > 0 {
		h.epoch = e.Epoch
	}
}

// replayDiff undoes the diff, and applies it again as if it came in as commits. So events, results
// and the reads between two writes keep their usual order, and none is made from a tentative tree.
func (r *Replica) replayDiff() {
	if diff := r.holding.diff; diff != nil {
		r.tree.Rollback()
		r.holding.diff, r.applied, r.checkpoints.logBytes = nil, diff.applied, diff.logBytes
		r.apply(quorum.Apply{Entries: diff.entries})
	}
}

// releaseHeld lets the connections that are left go on.
func (r *Replica) releaseHeld() {
	r.conns.each(func(c *Conn) {
		switch {
		case !c.held:
		case c.state != awaitingLeader:
			r.release(c)
		case c.hello.Session != 0 && r.conns.latestResume[c.hello.Session] != c:
			r.Hangup(c) // its client may have given it up, and got through elsewhere
		default:
			c.held, c.state = false, awaitingQuorum // to be admitted anew
			r.holding.Kept++
		}
	})
	r.reportHeard() // the next tick may not come before the next election
}

// release goes on with a session's requests. A write that is still unanswered is not in the history,
// and never will be: a new leader has left it out for good, and the same leader drops whatever is
// left of our last attempt. So it is submitted again, ahead of all that came during the hold. (H4)
func (r *Replica) release(c *Conn) {
	c.held = false
	r.holding.Kept++
	r.tellLeader(keptNote{conn: c.id, session: c.session, timeout: c.timeout})
	// The report of its last sign of life may have been lost with the link. It is made up for only
	// once, or a link that keeps breaking would keep a dead client's session alive.
	if c.reported {
		c.reported, r.heard = false, append(r.heard, c.session)
	}
	for i := range c.queue {
		if q := &c.queue[i]; q.sent {
			r.holding.Resubmitted++
			r.submit(c, q)
		}
	}
	if requests, _ := c.Queued(); requests == 0 {
		c.heldUntil = time.Time{} // it has missed nothing
	}
	r.advance(c)
	r.handleEarly(c)
}

// act runs on the leader, and lets a held connection own its session again. Its member has seen
// every resume up to its sync. If one has come since, the session has another owner, and stays
// there. (H5)
func (n keptNote) act(r *Replica, from zab.ID) {
	if r.lead == nil {
		return
	}
	if lease := r.lead.leases[n.session]; lease != nil && lease.Owner.Conn == 0 {
		// The log has the timeout that the session began with, and a resume may have changed it.
		lease.Deadline = lease.Deadline.Add(n.timeout - lease.Timeout)
		lease.Owner, lease.Timeout = tree.Origin{Member: from, Conn: n.conn}, n.timeout
		r.lead.watchFor(lease)
	}
}

// resumed hears from the log that a session has moved to a connection. An older one of ours is
// closed, so that it is never held: its client may have found a write missing, and made it
// again. (H5)
func (r *Replica) resumed(session int64, to tree.Origin) {
	if c := r.conns.byID[to.Conn]; c != nil && to.Member == r.cfg.Quorum.ID && c.hello.Session == session {
		r.assign(c, session)
		if r.conns.latestResume[session] == nil {
			r.conns.latestResume[session] = c
		}
		return
	}
	delete(r.conns.latestResume, session)
	if older := r.conns.bySession[session]; older != nil {
		r.Hangup(older)
	}
}
