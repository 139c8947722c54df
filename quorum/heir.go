package quorum

import "slices"

// heir is the member that this one has just yielded to. Others may hold as much of the history, and
// outrank it by their ids, so they are asked not to stand, and this member votes for no other. That
// only steers the nomination, and not for long: an heir that cannot lead costs one heartbeat.
type heir struct {
	id    ID
	ticks int // left for it to win
}

// nameHeir runs as a leader steps down.
func (l *leader) nameHeir() {
	if f := l.learner(l.successor); f != nil && f.acked == l.log.end() && l.isVoter(f.id) {
		l.heir = heir{id: f.id, ticks: l.cfg.HeartbeatTicks}
	}
}

func (n *Node) awaitsHeir() bool { return n.heir.ticks > 0 && n.isIntact(n.heir.id) }

// makesWay reports whether this member, or a peer, has yielded to another that has yet to win.
func (n *Node) makesWay() bool {
	return n.awaitsHeir() || slices.ContainsFunc(n.links, func(l *link) bool { return l.known && l.notice.MakeWay })
}
