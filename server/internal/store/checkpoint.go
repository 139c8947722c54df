package store

import (
	"errors"
	"slices"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/snapshot"
)

// Checkpoint stores the blocks that next yields as the snapshot at z, which
// must be committed. It returns the size of the file.
func (s *Store) Checkpoint(z zab.Zxid, membership []byte, next func() (zab.Block, bool, error)) (bytes int64, err error) {
	c, err := s.BeginCheckpoint(z, membership)
	if err != nil {
		return 0, err
	}
	for {
		b, more, err := next()
		if err == nil && !more {
			return c.Finish()
		}
		if err == nil {
			err = c.Add(b)
		}
		if err != nil {
			return 0, errors.Join(err, c.Abort())
		}
	}
}

// Checkpoint is a snapshot of the member's own tree, part written.
type Checkpoint struct {
	store  *Store
	writer *snapshot.Writer
}

// BeginCheckpoint is [Store.Checkpoint] in steps. End it with Finish or Abort.
func (s *Store) BeginCheckpoint(z zab.Zxid, membership []byte) (*Checkpoint, error) {
	w, err := s.createSnapshot(z, membership)
	if err != nil {
		return nil, err
	}
	return &Checkpoint{store: s, writer: w}, nil
}

func (s *Store) createSnapshot(z zab.Zxid, membership []byte) (*snapshot.Writer, error) {
	if err := s.repair(); err != nil {
		return nil, err
	}
	return snapshot.Create(s.opts.FS, s.opts.DataDir, snapshot.Header{Zxid: z, Membership: membership, Tag: uint64(s.tag)})
}

// Add appends the next block.
func (c *Checkpoint) Add(b zab.Block) error { return c.writer.Add(b) }

// Abort drops the unfinished snapshot.
func (c *Checkpoint) Abort() error { return c.writer.Abort() }

// Finish verifies and publishes the snapshot, then removes the oldest ones and
// the log behind those that are kept.
func (c *Checkpoint) Finish() (bytes int64, err error) {
	info, err := c.writer.Commit()
	if err != nil {
		return 0, err
	}
	s := c.store
	kept, err := s.trimSnapshots(info.Zxid)
	if err != nil {
		return 0, err
	}
	// Until there is a second snapshot, the log from its start is the fallback.
	if len(kept) >= min(2, s.opts.KeepSnapshots) {
		err = s.log.Purge(kept[0])
	}
	return info.Bytes, err
}

// trimSnapshots keeps the newest few up to z. It does not count later ones:
// an install that runs beside a checkpoint may not be durable yet.
func (s *Store) trimSnapshots(z zab.Zxid) (kept []zab.Zxid, err error) {
	if kept, err = snapshot.List(s.opts.FS, s.opts.DataDir); err != nil {
		return nil, err
	}
	kept = slices.DeleteFunc(kept, func(other zab.Zxid) bool { return other > z })
	for ; len(kept) > s.opts.KeepSnapshots; kept = kept[1:] {
		if err := format.Remove(s.opts.FS, snapshot.Path(s.opts.DataDir, kept[0])); err != nil {
			return nil, err
		}
	}
	return kept, nil
}
