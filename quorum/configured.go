package quorum

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/zkd/zkd/internal/zab"
)

// Until a dynamic membership is logged, each member takes the voters from its own
// configuration. This file keeps one that is wrong or out of date from doing harm:
// it can form no quorum apart from the others, and it never reaches the log.

// guardOf returns the logged voters if the configured ones differ from them, or else nil. A
// quorum then needs half of those too, or a member with a wrong list could form one apart from
// the rest. Two memberships guard nothing: one of a single member is a standalone server's,
// whose id means nothing, and one from before a fork is another ensemble's.
func (n *Node) guardOf(logged Membership) []ID {
	binds := len(logged.Members) > 1 && logged.Version > n.waived && cmp.Or(n.ensemble(), logged.Ensemble) == logged.Ensemble
	if !binds || n.cfg.Override || slices.Equal(logged.Voters(), n.inForce(logged).Voters()) {
		return nil
	}
	return logged.Voters()
}

// isCounted reports whether a member can help to make a quorum.
func (n *Node) isCounted(id ID) bool {
	return n.isVoter(id) || slices.ContainsFunc(n.guards, func(voters []ID) bool { return slices.Contains(voters, id) })
}

// welcomeUnder returns whom to link to and sync. While the configured voters are
// not the logged ones that is both, so that a wrong leader locks nobody out.
func (n *Node) welcomeUnder(logged Membership) []Member {
	if n.guardOf(logged) == nil {
		return n.inForce(logged).Members
	}
	return slices.Concat(n.cfg.Members, logged.Members)
}

func (n *Node) reportGuards() {
	for _, voters := range n.guards {
		n.report(Report{Event: VotersDiffer, Peer: Nobody, Reason: fmt.Sprint("the logged voters are ", voters)})
	}
}

// digest sums up what the members' configurations must agree on, for notices to carry.
// Addresses may rightly differ.
func (c Config) digest() uint64 {
	sum := fnv.New64a()
	fmt.Fprint(sum, c.Dynamic)
	_ = binary.Write(sum, binary.BigEndian, Membership{Members: c.Members}.Voters()) // IDs have a fixed size
	return sum.Sum64() | 1
}

// Unlogged returns the configured members if this member leads and should now log
// them with [Node.ProposeMembership], or else nil. A change waits until a quorum
// is configured alike, so ask again from time to time.
func (n *Node) Unlogged() []Member {
	logged := n.memberships[0]
	if _, leads := n.NextZxid(); !leads || len(n.memberships) > 1 || logged.Dynamic && !n.cfg.Override {
		return nil
	}
	if logged.Ensemble == 0 || logged.Ensemble != n.ensemble() { // the id cannot wait
		return n.cfg.Members
	}
	if logged.Dynamic == n.cfg.Dynamic && slices.Equal(logged.Members, n.cfg.Members) {
		return nil
	}
	agrees := func(f *learner) bool {
		notice, _ := n.noticeOf(f.id)
		return notice.Configured == n.configured || notice.Configured == 0
	}
	// Growth cannot wait either: its entry marks where the standalone history ends.
	if !zab.IsStandalone(logged) && !n.leader.quorumOf(agrees) {
		return nil
	}
	return n.cfg.Members
}
