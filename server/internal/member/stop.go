package node

import (
	"errors"
	"fmt"
)

// Close stops the node, and returns once its goroutines and files are gone.
// The error is that of [Node.Err].
func (n *Node) Close() error {
	n.stop(nil, true)
	<-n.done
	return n.Err()
}

// Kill begins to stop the node as a crash would: it takes no further step, and
// stores nothing on the way out.
func (n *Node) Kill() { n.stop(nil, false) }

// Done is closed once the node has stopped, for any reason.
func (n *Node) Done() <-chan struct{} { return n.done }

// Err returns the fault that stopped the node, if one did.
func (n *Node) Err() error {
	n.mu.RLock()
	defer n.mu.RUnlock()
	return n.err
}

func (n *Node) stop(cause error, graceful bool) {
	n.mu.Lock()
	n.stopLocked(cause, graceful)
	n.leave()
}

func (n *Node) stopLocked(cause error, graceful bool) {
	switch {
	case !n.stopped:
		n.stopped, n.graceful, n.err = true, graceful, cause
		n.cancel()
	case n.graceful && cause != nil: // the disk failed while it finished its last write
		n.graceful, n.err = false, cause
	}
}

func (n *Node) tearDown() {
	n.ports.close()
	n.clients.abortAll()
	if n.mesh != nil {
		n.mesh.Close()
	}
	n.workers.Wait()
	err := n.closeStore()

	n.mu.Lock()
	if n.graceful {
		n.err = err
	}
	err = n.err
	n.mu.Unlock()
	if err != nil {
		n.log.Error("stopped by a fault", "err", err)
	} else {
		n.log.Info("stopped")
	}
	close(n.done)
	if n.cfg.Hooks.Changed != nil {
		n.cfg.Hooks.Changed()
	}
}

func (n *Node) closeStore() error {
	if n.store == nil {
		return nil
	}
	n.mu.RLock()
	graceful := n.graceful
	n.mu.RUnlock()
	var err error
	if graceful {
		err = n.store.Finish(n.replica.Status().Quorum.Committed)
	}
	if err = errors.Join(err, n.store.Close()); err != nil {
		return fmt.Errorf("closing the data folder: %w", err)
	}
	return nil
}
