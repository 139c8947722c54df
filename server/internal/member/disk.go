package node

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/quorum"
	"github.com/zkd/zkd/server/internal/replica"
	"github.com/zkd/zkd/server/internal/store"
)

// slowSync is when Apache, too, warns of its disk.
const slowSync = time.Second

func (n *Node) openStore(seat *store.Seat) (store.Recovered, error) {
	disk, found, err := store.Open(store.Options{
		FS:            n.cfg.FS,
		DataDir:       n.cfg.DataDir,
		LogDir:        n.cfg.LogDir,
		KeepSnapshots: n.cfg.SnapshotsKept,
		NoSync:        n.cfg.NoSync,
		Seat:          seat,
		Both:          sideBySide,
	})
	if err != nil {
		return found, err
	}
	n.store = disk
	n.log.Info("opened the data folder", "dir", n.cfg.DataDir, "snapshot", found.Snapshot.String(),
		"last", found.Last().String(), "epoch", found.Epochs.Current, "took", time.Since(n.started))
	n.reportRecovery(found)
	return found, nil
}

func sideBySide(first, second func()) {
	var other sync.WaitGroup
	other.Go(second)
	first()
	other.Wait()
}

func (n *Node) runDisk() {
	for {
		select {
		case write := <-n.writes:
			if err := n.perform(write); err != nil {
				n.diskFailed(err)
				return
			}
		case <-n.ctx.Done():
			return
		}
	}
}

func (n *Node) perform(write quorum.Write) error {
	var syncBegan time.Time
	result, err := n.store.Perform(write, func(batch quorum.Append) error {
		err := n.beforeSync(batch)
		syncBegan = time.Now()
		return err
	})
	if err != nil {
		return err
	}
	took := time.Since(syncBegan)
	synced := !syncBegan.IsZero() && !n.cfg.NoSync
	if synced && took > slowSync {
		n.log.Warn("the disk is slow, and writes wait for it", "fsync", took)
	}
	n.Do(func(r *replica.Replica) {
		if synced {
			n.history.fsyncs.add(took)
		}
		n.writing = false
		r.Written(result)
	})
	return nil
}

func (n *Node) beforeSync(batch quorum.Append) error {
	if batch.Diff {
		n.Do(func(*replica.Replica) { n.reach(quorum.DiffWritten) })
		if !n.Do(func(*replica.Replica) {}) { // waits out a pause at that step
			return ErrStopped
		}
	}
	if n.cfg.Hooks.BeforeSync != nil {
		return n.cfg.Hooks.BeforeSync(n.ctx)
	}
	return nil
}

// diskFailed stops the node, and keeps it from writing on the way out.
func (n *Node) diskFailed(err error) {
	n.mu.Lock()
	if errors.Is(err, ErrStopped) {
		n.graceful = false
	} else {
		n.stopLocked(fmt.Errorf("writing to disk: %w", err), false)
	}
	n.leave()
}

func (n *Node) checkpoint(c *replica.Checkpoint) {
	began := time.Now()
	bytes, err := n.store.Checkpoint(c.Zxid, c.Membership, func() (zab.Block, bool, error) {
		n.mu.RLock()
		defer n.mu.RUnlock()
		if n.stopped {
			return zab.Block{}, false, ErrStopped
		}
		block, ok := c.Next()
		return block, ok, nil
	})
	if errors.Is(err, ErrStopped) {
		return
	}
	if err != nil {
		n.diskFailed(fmt.Errorf("snapshot at %v: %w", c.Zxid, err))
		return
	}
	took := time.Since(began)
	n.log.Info("stored a snapshot", "zxid", c.Zxid.String(), "bytes", bytes, "took", took)
	n.Do(func(r *replica.Replica) {
		n.history.snapshots.add(took)
		r.Checkpointed(bytes)
	})
}
