package member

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

func (m *Member) openStore() (store.Recovered, error) {
	options := m.cfg.Store
	options.Seat, options.Both = m.cfg.Replica.Seat(), sideBySide
	options.Installing = func() { m.Do((*replica.Replica).Writing) }
	disk, found, err := store.Open(options)
	if err != nil {
		return found, err
	}
	m.store = disk
	m.log.Info("opened the data folder", "dir", m.cfg.Store.DataDir, "snapshot", found.Snapshot.String(),
		"last", found.Last().String(), "epoch", found.Epochs.Current, "took", time.Since(m.started))
	m.reportRecovery(found)
	return found, nil
}

func sideBySide(first, second func()) {
	var other sync.WaitGroup
	other.Go(second)
	first()
	other.Wait()
}

func (m *Member) runDisk() {
	for {
		select {
		case write := <-m.writes:
			if err := m.perform(write); err != nil {
				m.diskFailed(err)
				return
			}
		case <-m.ctx.Done():
			return
		}
	}
}

func (m *Member) perform(write quorum.Write) error {
	var syncBegan time.Time
	result, err := m.store.Perform(write, func(batch quorum.Append) error {
		err := m.beforeSync(batch)
		syncBegan = time.Now()
		return err
	})
	if err != nil {
		return err
	}
	took := time.Since(syncBegan)
	synced := !syncBegan.IsZero() && !m.cfg.Store.NoSync
	if synced && took > slowSync {
		m.log.Warn("the disk is slow, and writes wait for it", "fsync", took)
	}
	m.Do(func(r *replica.Replica) {
		if synced {
			m.history.Fsyncs.add(took)
		}
		r.Written(result)
	})
	return nil
}

func (m *Member) beforeSync(batch quorum.Append) error {
	if batch.Diff {
		m.Do(func(*replica.Replica) { m.reach(quorum.DiffWritten) })
		if !m.Do(func(*replica.Replica) {}) { // waits out a pause at that step
			return ErrStopped
		}
	}
	if m.cfg.Hooks.BeforeSync != nil {
		return m.cfg.Hooks.BeforeSync(m.ctx)
	}
	return nil
}

// diskFailed stops the member, and keeps it from writing on the way out.
func (m *Member) diskFailed(err error) {
	m.mu.Lock()
	if errors.Is(err, ErrStopped) {
		m.graceful = false
	} else {
		m.stopLocked(fmt.Errorf("writing to disk: %w", err), false)
	}
	m.leave()
}

func (m *Member) checkpoint(c *replica.Checkpoint) {
	began := time.Now()
	bytes, err := m.store.Checkpoint(c.Zxid, c.Membership, func() (zab.Block, bool, error) {
		m.readLockWhen(c.Prepare)
		defer m.mu.RUnlock()
		if m.stopped {
			return zab.Block{}, false, ErrStopped
		}
		block, ok := c.Next()
		return block, ok, nil
	})
	if errors.Is(err, ErrStopped) {
		return
	}
	if err != nil {
		m.diskFailed(fmt.Errorf("snapshot at %v: %w", c.Zxid, err))
		return
	}
	took := time.Since(began)
	m.log.Info("stored a snapshot", "zxid", c.Zxid.String(), "bytes", bytes, "took", took)
	m.Do(func(r *replica.Replica) {
		m.history.Snapshots.add(took)
		r.Checkpointed(bytes)
	})
}
