package quorum

import (
	"cmp"
	"slices"

	"github.com/zkd/zkd/internal/zab"
)

// This file decides which ensemble a member belongs to. Two ensembles use the
// same epochs and zxids, so only their ids keep their histories apart.

// ensemble returns the id of ours, or zero until one is known to be committed.
func (n *Node) ensemble() uint64 { return cmp.Or(n.disk.epochs.Ensemble, n.memberships[0].Ensemble) }

// newEnsembleID is what we would log as the first leader.
func (n *Node) newEnsembleID() uint64 {
	if n.cfg.Origin == 0 {
		return n.cfg.Ensemble
	}
	return uint64(n.cfg.Origin)<<32 | uint64(uint32(n.cfg.Ensemble))
}

// idOfHistory returns the id that a leader's history has, or is about to get.
func (l *leader) idOfHistory() uint64 {
	return cmp.Or(l.newestMembership().Ensemble, l.newEnsembleID())
}

// foundedWithUs reports whether we have synced with a leader of that ensemble.
func (n *Node) foundedWithUs(id uint64) bool {
	return id == n.newestMembership().Ensemble || id == n.epochs.Expected
}

// isForeign reports whether an id is not ours. A history from a backup has none
// yet, and can go on only in an ensemble that was founded on the same backup.
func (n *Node) isForeign(id uint64) bool {
	if ours := n.ensemble(); ours != 0 || id == 0 {
		return id != 0 && id != ours
	}
	restored := n.epochs.Provisional && n.cfg.Origin != 0
	return restored && !n.foundedWithUs(id) && uint32(id>>32) != n.cfg.Origin
}

func hasHistory(notice zab.Notice) bool {
	return notice.Epochs.Current > 0 || notice.Last > 0 || notice.Epochs.Standing >= zab.Quarantined
}

// lookWhileBlank decides what an empty disk means. Beside a peer with history
// it may have been wiped. Among others like it, this is the first start.
func (n *Node) lookWhileBlank() {
	var promised uint32
	for _, l := range n.links {
		if l.known && hasHistory(l.notice) {
			n.changeStanding(Epochs{PromisedTo: Nobody, Standing: zab.Amnesic}, QuarantineEntered)
			return
		}
		promised = max(promised, l.notice.Epochs.Accepted)
	}
	if n.mayFound() {
		n.changeStanding(Epochs{Accepted: promised, PromisedTo: Nobody, Standing: zab.Intact, Provisional: true}, Founded)
	}
}

func (n *Node) mayFound() bool {
	if !n.cfg.AskEveryVoter {
		return n.isQuorum(n.isLinked)
	}
	// A sole voter has nobody to ask, and the ensemble may have grown from it since.
	mayHaveGrown := n.cfg.Dynamic && !n.anyVoter(func(id ID) bool { return id != n.cfg.ID })
	return !mayHaveGrown && n.everyVoter(n.isLinked)
}

// cameLate reports whether we began afresh, and have now met an ensemble that was
// founded without us. We may stand in the place of one of its members, whose
// promises we lack. And epochs that we gathered apart from it must not win its vote.
func (n *Node) cameLate() bool {
	if !n.epochs.Provisional || n.epochs.Standing != zab.Intact || n.ensemble() != 0 {
		return false
	}
	return slices.ContainsFunc(n.links, func(l *link) bool {
		return l.known && l.notice.Ensemble != 0 && !n.foundedWithUs(l.notice.Ensemble)
	})
}

func (n *Node) changeStanding(epochs Epochs, event Event) {
	n.role, n.caughtUp = zab.Draining, false
	n.storeEpochs(func(e *Epochs) { *e = epochs }, func() { n.report(Report{Event: event, Peer: Nobody}) })
}

// anchor stores the epochs after each membership that commits, so that they name
// the ensemble even if the log is lost. A caller that notes beside them how far
// the log reaches will then never fall back unawares on an older set of voters.
func (n *Node) anchor() {
	committed := n.memberships[0]
	if committed.Ensemble != 0 && (n.disk.epochs.Ensemble == 0 || committed.Version > n.anchored) {
		n.anchored = committed.Version
		n.storeEpochs(func(e *Epochs) { e.Ensemble, e.Provisional, e.Expected = n.ensemble(), false, 0 }, nil)
	}
}
