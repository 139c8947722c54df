package node

import (
	"fmt"
	"time"

	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/quorum"
)

// history is what a node remembers of its reports and its disk.
type history struct {
	elections uint64
	looking   time.Time            // when the last election began
	syncBegan map[zab.ID]time.Time // by the member at the other end
	syncs     [quorum.SyncSnap + 1]Histogram
	fsyncs    Histogram
	snapshots Histogram
	proposals Sizes
	// hint is what an operator may have to mend, for as long as the member has not served since.
	hint string
}

func (h *history) beginSync(peer zab.ID) {
	if h.syncBegan == nil {
		h.syncBegan = map[zab.ID]time.Time{}
	}
	h.syncBegan[peer] = time.Now()
}

func (h *history) endSync(peer zab.ID) time.Duration {
	defer delete(h.syncBegan, peer)
	return time.Since(h.syncBegan[peer])
}

// report tells the operator what the protocol did.
func (n *Node) report(r quorum.Report) {
	if n.cfg.Hooks.Report != nil {
		n.cfg.Hooks.Report(r)
	}
	h := &n.history
	switch r.Event {
	case quorum.ElectionStarted:
		h.elections++
		h.looking = time.Now()
		n.log.Info("looking for a leader", "epoch", r.Epoch)
	case quorum.Elected:
		n.log.Debug("elected; waiting for a quorum to sync")
	case quorum.Established:
		h.proposals = Sizes{-1, -1, -1}
		n.log.Info("leading", "epoch", r.Epoch, "took", time.Since(h.looking))
	case quorum.LeaderChosen:
		h.beginSync(r.Peer)
		n.log.Info("following", "leader", r.Peer)
	case quorum.SyncSent:
		h.beginSync(r.Peer)
	case quorum.SyncAcked:
		n.logSync("synced a follower", "follower", r, h.endSync(r.Peer))
	case quorum.SyncFinished:
		took := h.endSync(r.Peer)
		h.syncs[r.Sync.Kind].add(took)
		n.logSync("synced with the leader", "leader", r, took)
	case quorum.RoleEnded:
		clear(h.syncBegan)
		n.log.Warn("no longer leading or following", "epoch", r.Epoch, "reason", r.Reason)
	case quorum.FollowerDropped:
		n.log.Warn("dropped a follower", "follower", r.Peer, "reason", r.Reason)
	case quorum.LinkDropped:
		n.log.Warn("dropped the link to a peer", "peer", r.Peer, "reason", r.Reason)
	case quorum.Founded:
		n.log.Info("found no history here or on any peer; starting a new one")
	case quorum.QuarantineEntered:
		n.log.Warn(wipedOrNew)
	case quorum.QuarantineLeft:
		n.log.Info("this member has left quarantine")
	case quorum.QuorumQuarantined:
		n.log.Error(tooFewIntact, "dataDir", n.cfg.DataDir)
	case quorum.ForeignPeer:
		n.reportForeign(r.Peer)
	case quorum.VotersDiffer:
		h.hint = fmt.Sprintf("%s (%s)", votersDiffer, r.Reason)
		n.log.Warn(h.hint)
	}
}

func (n *Node) logSync(message, role string, r quorum.Report, took time.Duration) {
	n.log.Info(message, role, r.Peer, "epoch", r.Epoch, "kind", r.Sync.Kind.String(), "from", r.Sync.From.String(),
		"to", r.Sync.To.String(), "txns", r.Sync.Entries, "bytes", r.Sync.Bytes, "took", took)
}
