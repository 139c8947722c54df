package quorum

import "slices"

// heir is the member that this one has just yielded to. Others may hold as much of the history, and
// outrank it by their ids, so they are asked not to stand, and this member votes for no other. That
// only steers the nomination, and not for long: an heir that cannot lead costs heirTicks at most.
type heir struct {
	id    ID
	ticks int // left for it to win
}

// heirTicks is short beside the time for which an application can keep its clients waiting. A
// heartbeat need not be.
const heirTicks = 5

// HandOver is [Node.Yield], and helps successor to win: for a heartbeat after this leader has
// stepped down, and five ticks at most, no other member stands for election.
func (n *Node) HandOver(successor ID) {
	if n.leader != nil {
		n.Yield(successor)
		n.leader.handsOver = true
	}
}

// nameHeir runs as a leader steps down.
func (l *leader) nameHeir() {
	if f := l.learner(l.successor); l.handsOver && f != nil && f.acked == l.log.end() && l.isVoter(f.id) {
		l.heir = heir{id: f.id, ticks: min(l.cfg.HeartbeatTicks, heirTicks)}
	}
}

func (n *Node) awaitsHeir() bool { return n.heir.ticks > 0 && n.isIntact(n.heir.id) }

// makesWay reports whether this member, or a peer, has yielded to another that has yet to win.
func (n *Node) makesWay() bool {
	return n.awaitsHeir() || slices.ContainsFunc(n.links, func(l *link) bool { return l.known && l.notice.MakeWay })
}
