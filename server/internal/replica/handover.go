package replica

import (
	"slices"
	"strconv"
	"strings"

	"github.com/zkd/zkd/internal/acl"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/quorum"
	"github.com/zkd/zkd/server/internal/tree"
)

// This file has what is planned: a member that stops, and a leader that makes way.

// Drain begins a planned stop. No further request is taken, and each connection is closed once all
// that was taken from it has been answered. The member no longer stands for election.
func (r *Replica) Drain() {
	r.draining = true
	r.node.Abstain(true)
	r.conns.each(func(c *Conn) {
		switch c.state {
		case awaitingHello, awaitingQuorum:
			r.Hangup(c)
		case open:
			c.state = closing
			r.closeIfDrained(c)
		case awaitingLeader, closing, closed:
		}
	})
}

func (r *Replica) closeIfDrained(c *Conn) {
	if r.draining && len(c.queue) == 0 {
		r.Hangup(c)
	}
}

// Drained reports whether no connection is left. It needs only the read lock.
func (r *Replica) Drained() bool { return len(r.conns.all) == 0 }

// HandOver makes a leader yield to the follower that has the most of its log, and returns that
// one. It does nothing, and returns Nobody, unless this member leads and some follower could.
func (r *Replica) HandOver() zab.ID {
	successor := bestOf(r.successors())
	if successor != zab.Nobody {
		r.node.HandOver(successor)
	}
	return successor
}

// HandOverTo is HandOver to a given member, whether or not that one could lead.
func (r *Replica) HandOverTo(successor zab.ID) { r.node.HandOver(successor) }

// successors returns the followers that could lead: intact voters that have synced.
func (r *Replica) successors() []quorum.Follower {
	status := r.node.Status()
	voters := status.Membership.Voters()
	return slices.DeleteFunc(status.Followers, func(f quorum.Follower) bool {
		return !f.Synced || !f.Intact || !slices.Contains(voters, f.ID)
	})
}

// bestOf breaks a tie as an election does, so that members of the first release choose alike.
func bestOf(followers []quorum.Follower) zab.ID {
	best := zab.Candidate{ID: zab.Nobody}
	for _, f := range followers {
		if c := (zab.Candidate{ID: f.ID, Progress: zab.Progress{Last: f.Acked}}); c.Outranks(best) {
			best = c
		}
	}
	return best.ID
}

// asksForHandover reports whether a write is an operator's request that the leader make way, and
// returns the id that it names, if any. No opcode is free for that, so it is a delete of
// [wire.HandoverPath], or of an id below it. A node that really has that path is deleted as usual.
// To anyone but the super user it is a node that does not exist.
func (r *Replica) asksForHandover(w writeNote) (named string, asks bool) {
	if w.op != wire.OpDelete || !slices.ContainsFunc(w.caller.Identities, isSuper) {
		return "", false
	}
	in := wire.NewReader(w.body)
	path := in.Buffer()
	if len(path) < len(wire.HandoverPath) || string(path[:len(wire.HandoverPath)]) != wire.HandoverPath {
		return "", false
	}
	named, below := strings.CutPrefix(string(path[len(wire.HandoverPath):]), "/")
	return named, below == (named != "") && !r.lead.planner.Exists(string(path))
}

// handOverOnRequest logs the answer first. A leader commits all that it has proposed before it
// steps down, so the request is never submitted again to the successor.
func (r *Replica) handOverOnRequest(at slot, w writeNote, named string, origin tree.Origin) {
	successor, code := r.judgeHandover(named)
	r.propose(r.lead.planner.Answer(at.zxid, at.ms(), w.caller.Session, w.op, code), origin, w.xid)
	if code == wire.OK {
		r.node.HandOver(successor)
	}
}

func isSuper(i acl.Identity) bool { return i.Scheme == acl.SchemeSuper }

func (r *Replica) judgeHandover(named string) (zab.ID, wire.Code) {
	isNamed := func(id zab.ID) bool { return named == strconv.FormatInt(int64(id), 10) }
	if isNamed(r.cfg.Quorum.ID) {
		return zab.Nobody, wire.NodeExists // it leads already
	}
	successor := bestOf(slices.DeleteFunc(r.successors(), func(f quorum.Follower) bool { return named != "" && !isNamed(f.ID) }))
	if successor == zab.Nobody {
		return zab.Nobody, wire.BadArguments
	}
	return successor, wire.OK
}
