package quorum

import (
	"slices"

	"github.com/zkd/zkd/internal/zab"
)

// epochsOf returns what a member's epochs are worth to us: those of a blank disk if it is out of reach.
func (n *Node) epochsOf(id ID) Epochs {
	if id == n.cfg.ID {
		return n.epochs
	}
	notice, _ := n.noticeOf(id)
	if n.isApart(notice) {
		notice.Epochs.Standing = zab.Amnesic
	}
	return notice.Epochs
}

// isIntact reports whether a member is within reach, and can be trusted to
// remember what it has promised and acknowledged.
func (n *Node) isIntact(id ID) bool { return n.epochsOf(id).Standing == zab.Intact }

func (n *Node) isLinked(id ID) bool {
	_, known := n.noticeOf(id)
	return known || id == n.cfg.ID
}

// canElect is isQuorum for choosing a leader. A frayed member may have lost
// entries that it acknowledged, so every majority that could have chosen one must
// include somebody else who is present. Members that all lost power are all
// frayed, and must not wait for each other in vain, so only one disk is doubted
// at a time. For that reason a quarantined member is present too: if its own loss
// matters, then it has the one bad disk.
func (n *Node) canElect(has func(ID) bool) bool {
	for _, voters := range n.voters {
		doubted := slices.IndexFunc(voters, func(id ID) bool { return has(id) && n.epochsOf(id).Frayed })
		present := func(id ID) bool {
			return id != voters[doubted] && (has(id) || n.epochsOf(id).Standing >= zab.Quarantined)
		}
		if doubted >= 0 && len(voters) > 1 && !meetsEveryMajority(voters, present) {
			return false
		}
	}
	return n.isQuorum(has)
}

// inferLostEpochs restores what the log proves, on a member that kept its log
// but not its epochs.
func (n *Node) inferLostEpochs() {
	if n.epochs.Accepted >= n.last.Epoch() {
		return
	}
	n.storeEpochs(func(e *Epochs) {
		e.Accepted, e.PromisedTo = n.last.Epoch(), Nobody
		e.Current = max(e.Current, n.committed.Epoch())
		if e.Standing == zab.Blank {
			e.Standing = zab.Amnesic
		}
	}, nil)
}

// leaveQuarantine takes two proofs. The first is a barrier: see [follower.admit].
// The second is for a voter that lost its epochs. It must know that it forgot no
// promise above its leader's epoch, since a candidate that has not noticed the loss
// would still count it. Any such promise was to a voter that had stored the epoch
// first (D1), and a mere majority might not include that one.
func (n *Node) leaveQuarantine() {
	standing := n.disk.epochs.Standing
	if standing == zab.Intact || !n.caughtUp {
		return
	}
	harmless := func(id ID) bool {
		promised, heard := n.promises[id]
		return id == n.cfg.ID || heard && promised <= n.epochs.Accepted
	}
	if standing == zab.Amnesic && n.isVoter(n.cfg.ID) && !n.everyVoter(harmless) {
		return
	}
	n.storeEpochs(func(e *Epochs) { e.Standing = zab.Intact }, func() {
		n.report(Report{Event: QuarantineLeft, Peer: Nobody})
	})
}

func (n *Node) reportIfStranded() {
	trusted := func(id ID) bool { return n.isLinked(id) && n.epochsOf(id).Standing <= zab.Intact }
	knowsLeader := func(l *link) bool { return l.known && l.notice.Role >= zab.Following }
	if !n.stranded && n.isQuorum(n.isLinked) && !n.canElect(trusted) && !slices.ContainsFunc(n.links, knowsLeader) {
		n.stranded = true
		n.report(Report{Event: QuorumQuarantined, Peer: Nobody})
	}
}
