package replica

import (
	"math"
	"slices"

	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/tree"
)

// act runs on the leader, and proposes a new session. The client is answered when its member
// applies that txn, so no client holds a session that a new leader could lack.
func (n openNote) act(r *Replica, from zab.ID) {
	at, ok := r.nextSlot()
	if !ok {
		return
	}
	session := tree.Session{TimeoutMs: int32(n.timeout.Milliseconds()), Password: r.secret()}
	for session.ID == 0 || r.lead.leases[session.ID] != nil {
		session.ID = r.sessionID(byte(from & 0x7f))
	}
	origin := tree.Origin{Member: from, Conn: n.conn}
	r.lead.leases[session.ID] = &Lease{Timeout: n.timeout, Deadline: at.now.Add(n.timeout), Owner: origin}
	r.propose(r.lead.planner.OpenSession(at.zxid, at.ms(), session), origin, 0)
}

// act runs on the leader, and makes the new connection the session's owner. From now on it
// refuses a write that is still on its way from the old one, which could otherwise land behind
// the client's later requests.
func (n resumeNote) act(r *Replica, from zab.ID) {
	if r.lead == nil {
		return
	}
	if session, live := r.lead.planner.Session(n.session); live && hasPassword(session, n.password) {
		r.lead.leases[n.session] = &Lease{
			Timeout:  n.timeout,
			Deadline: r.cfg.Now().Add(n.timeout),
			Owner:    tree.Origin{Member: from, Conn: n.conn},
		}
	}
}

func (r *Replica) collectHeard(c *Conn) {
	if c.heard.Load() || c.session != 0 && c.out.Vouches() {
		c.heard.Store(false)
		r.heard = append(r.heard, c.session)
	}
}

// reportHeard tells the leader which sessions have shown life. Only the leader expires
// sessions, and it does not see the clients of other members.
func (r *Replica) reportHeard() {
	for _, c := range r.conns.all {
		r.collectHeard(c)
	}
	if len(r.heard) > 0 {
		r.tellLeader(heardNote{r.heard})
		r.heard = r.heard[:0]
	}
}

func (n heardNote) act(r *Replica, _ zab.ID) { r.Renew(n.sessions) }

// Renew gives sessions a full timeout from now, if this member leads.
func (r *Replica) Renew(sessions []int64) {
	if r.lead == nil {
		return
	}
	now := r.cfg.Now()
	for _, session := range sessions {
		if lease := r.lead.leases[session]; lease != nil {
			lease.Deadline = now.Add(lease.Timeout)
		}
	}
}

// CheckDeadlines makes a leader expire every silent session at once. It is for a driver that
// has moved the session clock.
func (r *Replica) CheckDeadlines() { r.expireSilent(math.MaxInt) }

// expiriesPerTick is how many sessions and ephemerals a tick may end. When a whole fleet goes
// silent, the others' requests then get their turn in between.
const expiriesPerTick = 10_000

// expireSilent ends silent sessions, until they and their ephemerals have used up the budget.
func (r *Replica) expireSilent(budget int) {
	if r.lead == nil {
		return
	}
	now := r.cfg.Now()
	var silent []int64
	for session, lease := range r.lead.leases {
		if !now.Before(lease.Deadline) {
			silent = append(silent, session)
		}
	}
	slices.Sort(silent) // a map's order is random, and a simulation must replay
	for i := 0; i < len(silent) && budget > 0; i++ {
		budget -= 1 + r.tree.CountEphemerals(silent[i])
		r.Expire(silent[i])
	}
}

// Expire proposes the end of a session. It reports false if this member does
// not lead, or the session is already gone or going.
func (r *Replica) Expire(session int64) bool {
	at, ok := r.nextSlot()
	if !ok || r.lead.leases[session] == nil {
		return false
	}
	r.closeSession(at, session, tree.Origin{}, 0)
	return true
}

// closeSession drops the lease as soon as the close is proposed, so that no later write of the
// session, such as an ephemeral's create, is logged behind it.
func (r *Replica) closeSession(at slot, session int64, origin tree.Origin, xid int32) {
	delete(r.lead.leases, session)
	r.propose(r.lead.planner.CloseSession(at.zxid, at.ms(), session), origin, xid)
}
