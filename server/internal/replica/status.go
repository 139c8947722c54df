package replica

import (
	"time"

	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/quorum"
	"github.com/zkd/zkd/server/internal/tree"
	"github.com/zkd/zkd/server/internal/watch"
)

// Status is a member's present state.
type Status struct {
	Quorum     quorum.Status
	Serving    bool     // in full, with a quorum behind it
	ReadOnly   bool     // only to clients that asked for that
	Applied    zab.Zxid // the last entry in the tree
	Tentative  bool     // the tree must not be shown to anyone but a test
	Checkpoint zab.Zxid // of the newest stored snapshot
	Waiting    int      // writes that the leader has no room for yet
	Draining   bool     // it takes no more requests, and is about to stop
	Holds      Holds
}

// Status needs only the read lock.
func (r *Replica) Status() Status {
	return Status{
		Quorum:     r.node.Status(),
		Serving:    r.mode == serving,
		ReadOnly:   r.mode == readOnly,
		Applied:    r.applied,
		Tentative:  r.tree.Tentative(),
		Checkpoint: r.checkpoints.newest,
		Waiting:    len(r.waiting),
		Draining:   r.draining,
		Holds:      r.holding.Holds,
	}
}

// Backlog is how many bytes wait for the disk. It needs only the read lock.
func (r *Replica) Backlog() int { return r.node.Backlog() }

// Tree returns the tree, to be read for as long as the read lock is held.
func (r *Replica) Tree() *tree.Tree { return r.tree }

// Watches returns the watch table. Its watchers are *Conn.
func (r *Replica) Watches() *watch.Table { return r.watches }

// Lease is the leader's record of a session.
type Lease struct {
	Timeout  time.Duration
	Deadline time.Time   // on the session clock
	Owner    tree.Origin // Conn is zero until the client has reached this leader
}

// Lease returns a live session's lease, on the leader. It needs only the read lock.
func (r *Replica) Lease(session int64) (Lease, bool) {
	if r.lead == nil || r.lead.leases[session] == nil {
		return Lease{}, false
	}
	return *r.lead.leases[session], true
}

// Abstain keeps this member from standing for election, or lets it again.
func (r *Replica) Abstain(abstain bool) { r.node.Abstain(abstain) }

// Yield makes a leader step down once successor holds its whole history.
func (r *Replica) Yield(successor zab.ID) { r.node.Yield(successor) }
