package node

import (
	"time"

	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/quorum"
	"github.com/zkd/zkd/server/internal/replica"
	"github.com/zkd/zkd/server/internal/tree"
)

// Status is a node's present state.
type Status struct {
	replica.Status
	Traffic
	Mode    string // as srvr words it, or empty if no client is served
	Idle    string // why not, then
	Paused  bool
	Stopped bool
	Uptime  time.Duration

	Tree        tree.Totals // zero while the tree is tentative
	Watches     int
	Connections int
	Outstanding int // requests

	Elections         uint64
	Proposals         Sizes                          // of the txns that it has sent to followers
	Syncs             [quorum.SyncSnap + 1]Histogram // as a follower, by kind
	Fsyncs, Snapshots Histogram
}

// State is the part of Status that costs the same however many clients there are.
func (n *Node) State() Status {
	n.mu.RLock()
	defer n.mu.RUnlock()
	return n.state()
}

func (n *Node) state() Status {
	s := Status{Status: n.replica.Status(), Paused: n.paused, Stopped: n.stopped}
	self, isMember := s.Quorum.Membership.Find(n.cfg.ID)
	switch {
	case n.stopped:
		s.Serving, s.ReadOnly, s.Idle = false, false, "stopped"
	case s.ReadOnly:
		s.Mode, s.Idle = "read-only", n.whyIdle(s.Status)
	case !s.Serving:
		s.Idle = n.whyIdle(s.Status)
	case n.cfg.Standalone:
		s.Mode = "standalone"
	case s.Quorum.Role == zab.Leading:
		s.Mode = "leader"
	case isMember && self.Observer:
		s.Mode = "observer"
	default:
		s.Mode = "follower"
	}
	return s
}

// Status returns all of it.
func (n *Node) Status() Status {
	n.mu.RLock()
	defer n.mu.RUnlock()
	return n.status()
}

func (n *Node) status() Status {
	s := n.state()
	s.Uptime = time.Since(n.started)
	n.traffic.update(func(t *Traffic) { s.Traffic = *t })
	if !s.Tentative {
		s.Tree = n.replica.Tree().Totals()
	}
	s.Watches = n.replica.Watches().Count()
	for _, c := range n.clients.list() {
		s.Connections++
		s.Outstanding += c.queued()
	}
	h := &n.history
	s.Elections, s.Syncs, s.Fsyncs, s.Snapshots = h.elections, h.syncs, h.fsyncs, h.snapshots
	s.Proposals = h.proposals
	return s
}

func (c *client) queued() (requests int) {
	if c.conn != nil {
		requests, _ = c.conn.Queued()
	}
	return requests
}
