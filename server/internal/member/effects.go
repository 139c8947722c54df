package node

import (
	"io"

	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/quorum"
	"github.com/zkd/zkd/server/internal/peer"
	"github.com/zkd/zkd/server/internal/replica"
)

// maxDiskBacklog is how much may wait for the disk before peers are not read.
const maxDiskBacklog = 64 << 20

// dispatch hands an effect to whoever carries it out.
func (n *Node) dispatch(effect replica.Effect) {
	switch {
	case effect.Checkpoint != nil:
		n.workers.Go(func() { n.checkpoint(effect.Checkpoint) })
	case effect.Stream == nil:
		n.dispatchQuorum(effect.Quorum)
	case n.links[effect.Stream.To] != nil:
		n.links[effect.Stream.To].SendStream(stream{n, effect.Stream})
	default:
		effect.Stream.Close()
	}
}

func (n *Node) dispatchQuorum(effect quorum.Effect) {
	switch e := effect.(type) {
	case quorum.Send:
		if proposal, ok := e.Message.Body.(zab.Propose); ok {
			n.history.proposals.add(proposal.Entries)
		}
		if link := n.links[e.To]; link != nil {
			link.Send(e.Message)
		}
	case quorum.Disconnect:
		if link := n.links[e.Peer]; link != nil {
			link.Close()
			delete(n.links, e.Peer)
		}
	case quorum.Write:
		n.writing = true
		n.writes <- e
	case quorum.Peers:
		n.others = e.Others
		if n.mesh != nil {
			n.mesh.SetMembers(e.Others)
			n.workers.Go(n.followMembership)
		}
	case quorum.Report:
		n.report(e)
	case quorum.Step:
		n.reach(e)
	case quorum.Serve:
		n.history.hint = ""
		n.log.Info("serving clients", "leader", e.Leader, "epoch", e.Epoch)
	case quorum.Fail:
		n.stopLocked(e.Err, false)
	}
}

func (n *Node) reach(step quorum.Step) {
	n.log.Debug("sync step", "step", step.String())
	if n.cfg.Hooks.Step != nil && n.cfg.Hooks.Step(step) {
		n.paused = true
	}
}

// linkHandler feeds the replica from the mesh.
type linkHandler struct{ *Node }

func (n linkHandler) LinkUp(link *peer.Link) {
	n.Do(func(r *replica.Replica) {
		n.links[link.Peer()] = link
		r.LinkUp(link.Peer())
	})
}

func (n linkHandler) LinkDown(link *peer.Link) {
	n.Do(func(r *replica.Replica) {
		delete(n.links, link.Peer())
		r.LinkDown(link.Peer())
	})
}

func (n linkHandler) Receive(link *peer.Link, batch []zab.Message) {
	if !n.enter() {
		return
	}
	// Only a write under way can shrink the backlog.
	for !n.stopped && (n.paused || n.writing && n.replica.Backlog() > maxDiskBacklog) {
		n.changed.Wait()
	}
	if !n.stopped && n.links[link.Peer()] == link {
		for _, m := range batch {
			n.replica.Receive(link.Peer(), m)
		}
	}
	n.leave()
}

// stream takes the locks that a snapshot on its way to a peer needs.
type stream struct {
	node   *Node
	blocks *replica.Stream
}

func (s stream) Next() (zab.Message, error) {
	s.node.mu.RLock()
	defer s.node.mu.RUnlock()
	if s.node.stopped {
		return zab.Message{}, ErrStopped
	}
	if m, ok := s.blocks.Next(); ok {
		return m, nil
	}
	return zab.Message{}, io.EOF
}

func (s stream) Close() {
	s.node.mu.Lock()
	defer s.node.mu.Unlock()
	s.blocks.Close()
}
