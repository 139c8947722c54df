package quorum

import "slices"

// Status is a Node's present state. It runs ahead of any effects that Next has
// not yet returned.
type Status struct {
	Role      Role
	Leader    ID     // whom it follows, itself, or Nobody
	Serving   bool   // between Serve and Halt
	Connected bool   // it has links to enough intact voters to go on, or to elect a leader
	Refused   bool   // a leader will not sync it, since it is no member
	Epochs    Epochs // as stored

	Committed Zxid // known to be chosen, and durable here
	Last      Zxid // the end of the durable log
	Proposed  Zxid // the end of the log, once queued writes are done

	Membership    Membership // as committed, with the members in force
	Reconfiguring bool       // a later one is logged but not committed

	Followers []Follower // of a leader, observers included
	Barriers  int        // that a leader has yet to confirm
}

// Follower is a leader's view of one follower.
type Follower struct {
	ID     ID
	Synced bool // it has acknowledged NEWLEADER
	Intact bool // it has said that it is not quarantined
	Acked  Zxid
}

// Status returns the present state.
func (n *Node) Status() Status {
	s := Status{
		Role:          n.role,
		Leader:        Nobody,
		Serving:       n.serving,
		Connected:     n.serving && n.isQuorum(n.isIntact) || n.canElect(n.isIntact),
		Refused:       slices.ContainsFunc(n.links, func(l *link) bool { return l.known && l.notice.RefusesYou }),
		Epochs:        n.epochs,
		Committed:     n.committed,
		Last:          n.last,
		Proposed:      n.log.end(),
		Membership:    n.inForce(n.memberships[0]),
		Reconfiguring: len(n.memberships) > 1,
	}
	if n.follower != nil {
		s.Leader = n.follower.leader
	}
	if l := n.leader; l != nil {
		s.Leader, s.Barriers = n.cfg.ID, len(l.unconfirmed)
		for _, f := range l.learners {
			s.Followers = append(s.Followers, Follower{ID: f.id, Synced: f.phase >= synced, Intact: n.isIntact(f.id), Acked: f.acked})
		}
	}
	return s
}

// Backlog returns how many bytes wait for the disk.
func (n *Node) Backlog() int { return n.disk.backlog }

// SnapshotHeader returns the Membership bytes for a snapshot of committed state.
func (n *Node) SnapshotHeader() []byte { return n.memberships[0].Encode() }
