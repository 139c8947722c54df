// Package node runs one replica on sockets, a disk and clocks.
//
// There is no event loop. Whoever has input (a client's connection, a peer's
// link, the disk, the ticker) takes the one lock, feeds in all that it has, and
// hands each resulting effect to a queue. Nothing waits for I/O under the lock.
// Reads take only the read lock.
package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/quorum"
	"github.com/zkd/zkd/server/internal/peer"
	"github.com/zkd/zkd/server/internal/replica"
	"github.com/zkd/zkd/server/internal/store"
)

// ErrStopped is what waiting on a node returns once it was closed.
var ErrStopped = errors.New("the server is closed")

// Node is one running member.
type Node struct {
	cfg     Config
	log     *slog.Logger
	started time.Time
	store   *store.Store
	writes  chan quorum.Write // the one under way
	ports   ports
	clients clientSet
	traffic traffic
	buffers bufferPool

	ctx     context.Context // ends when the node begins to stop
	cancel  context.CancelFunc
	workers sync.WaitGroup
	done    chan struct{}

	mu       sync.RWMutex
	changed  sync.Cond
	replica  *replica.Replica
	mesh     *peer.Mesh // nil if standalone
	others   []zab.Member
	links    map[zab.ID]*peer.Link
	unsent   []*outlet // have bytes, and need a goroutine once the lock is free
	inFlight int       // bytes of the requests that clients wait on
	writing  bool
	paused   bool
	stopped  bool
	graceful bool
	err      error
	history  history
}

// Start recovers what the disk holds and begins to take part. It closes the
// listeners in cfg if it fails.
func Start(cfg Config) (*Node, error) {
	n := &Node{
		cfg:     cfg,
		log:     cfg.Log,
		started: time.Now(),
		writes:  make(chan quorum.Write, 1),
		done:    make(chan struct{}),
		links:   map[zab.ID]*peer.Link{},
	}
	n.changed.L = &n.mu
	n.ctx, n.cancel = context.WithCancel(context.Background())
	n.ports.adopt(&n.cfg)
	if err := n.start(); err != nil {
		n.stop(err, false)
		n.tearDown()
		return nil, err
	}
	go func() {
		<-n.ctx.Done()
		n.tearDown()
	}()
	return n, nil
}

func (n *Node) start() error {
	cfg := n.cfg.replica()
	recovered, err := n.openStore(cfg.Seat())
	if err != nil {
		return err
	}
	if n.replica, err = replica.New(cfg, recovered); err != nil {
		return fmt.Errorf("recovering from %s: %w", n.cfg.DataDir, err)
	}
	// The replay comes first, since a stored membership may move the ports.
	if !n.Do(func(*replica.Replica) {}) || n.Err() != nil {
		return n.Err()
	}
	n.reportOutranked()
	if err := n.listen(); err != nil {
		return err
	}
	n.workers.Go(n.runDisk)
	n.workers.Go(n.runClock)
	return nil
}

func (n *Node) runClock() {
	// A ticker drops the ticks that a stalled process missed, so a stall is
	// not taken for a peer's silence.
	ticker := time.NewTicker(n.cfg.tick())
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			n.Do((*replica.Replica).Tick)
		case <-n.ctx.Done():
			return
		}
	}
}

// Do gives the replica input, and carries out what follows from it. It waits
// while the node is paused, and reports false if the node has stopped.
func (n *Node) Do(feed func(*replica.Replica)) bool {
	if !n.enter() {
		return false
	}
	feed(n.replica)
	n.leave()
	return true
}

// DoIf is Do, but does nothing if the node is paused or the replica is not ready.
func (n *Node) DoIf(ready func(*replica.Replica) bool, feed func(*replica.Replica)) {
	n.mu.Lock()
	if n.paused || n.stopped || !ready(n.replica) {
		n.mu.Unlock()
		return
	}
	feed(n.replica)
	n.leave()
}

// Adjust gives the replica input even while the node is paused. What follows
// from it waits for Resume.
func (n *Node) Adjust(feed func(*replica.Replica)) {
	n.mu.Lock()
	if !n.stopped {
		feed(n.replica)
	}
	n.leave()
}

// enter takes the lock, unless the node has stopped.
func (n *Node) enter() bool {
	n.mu.Lock()
	for n.paused && !n.stopped {
		n.changed.Wait()
	}
	if n.stopped {
		n.mu.Unlock()
		return false
	}
	return true
}

// leave hands out the replica's effects and releases the lock.
func (n *Node) leave() {
	for !n.paused && !n.stopped {
		effect, ok := n.replica.Next()
		if !ok {
			break
		}
		n.dispatch(effect)
	}
	for _, o := range n.unsent {
		n.workers.Go(o.flushAll)
	}
	clear(n.unsent)
	n.unsent = n.unsent[:0]
	if n.cfg.Hooks.Changed != nil {
		n.cfg.Hooks.Changed()
	}
	n.mu.Unlock()
	n.changed.Broadcast()
}

// Inspect lends out the replica under the read lock, even while paused.
func (n *Node) Inspect(look func(*replica.Replica)) {
	n.mu.RLock()
	defer n.mu.RUnlock()
	look(n.replica)
}

// WaitServing returns once the node serves clients with a quorum behind it.
func (n *Node) WaitServing(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.changed.Broadcast()
	})()
	n.mu.Lock()
	defer n.mu.Unlock()
	for {
		switch status := n.replica.Status(); {
		case n.err != nil:
			return n.err
		case n.stopped:
			return ErrStopped
		case status.Serving:
			return nil
		case ctx.Err() != nil:
			return fmt.Errorf("not serving (%s): %w", n.whyIdle(status), ctx.Err())
		}
		n.changed.Wait()
	}
}

// Pause freezes the node, as SIGSTOP would, until Resume.
func (n *Node) Pause() {
	n.mu.Lock()
	n.paused = true
	n.leave()
}

// Resume ends a pause, whether Pause or a step began it.
func (n *Node) Resume() {
	n.mu.Lock()
	n.paused = false
	n.leave()
}
