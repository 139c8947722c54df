package replica

import "github.com/zkd/zkd/internal/zab"

// checkpoints tracks the snapshots that a member takes of its own tree.
type checkpoints struct {
	newest      zab.Zxid
	newestBytes int64
	logBytes    int64 // applied since the newest was begun
	requested   bool
	running     *Checkpoint
}

// RequestCheckpoint asks for a snapshot of at least the returned zxid.
// Status.Checkpoint reaches it once that is stored.
func (r *Replica) RequestCheckpoint() zab.Zxid {
	r.checkpoints.requested = true
	return r.node.Status().Committed
}

// Checkpointed reports that the running checkpoint is stored, in so many bytes.
func (r *Replica) Checkpointed(bytes int64) {
	c := &r.checkpoints
	if c.running.Zxid > c.newest { // a SNAP may have overtaken it
		c.newest, c.newestBytes = c.running.Zxid, bytes
	}
	c.running.image.Close()
	c.running = nil
}

// dueCheckpoint starts a snapshot once the log has grown by half the size of the last one.
// That keeps the cost per write constant however large the tree grows, and the replay at a
// restart shorter than the load. A tentative tree is never stored: a snapshot cannot be rolled
// back.
func (r *Replica) dueCheckpoint() *Checkpoint {
	c := &r.checkpoints
	due := c.requested || c.logBytes >= max(r.cfg.CheckpointBytes, c.newestBytes/2)
	if !due || r.tree.Tentative() || c.running != nil {
		return nil
	}
	status := r.node.Status()
	if status.Membership.Version > r.applied {
		return nil // the membership is from a SNAP that is not installed yet, and does not fit this tree
	}
	if status.Epochs.Standing >= zab.Quarantined && !status.Serving {
		return nil // the folders stay as they are, in case what is missing comes back
	}
	c.requested, c.logBytes = false, 0
	if r.applied > c.newest {
		c.running = &Checkpoint{Zxid: r.applied, Membership: r.node.SnapshotHeader(), image: r.tree.Image()}
	}
	return c.running
}
