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
	w, err := s.CreateSnapshot(z, membership)
	if err != nil {
		return 0, err
	}
	for {
		b, more, err := next()
		if err == nil && !more {
			return s.FinishCheckpoint(w)
		}
		if err == nil {
			err = w.Add(b)
		}
		if err != nil {
			return 0, errors.Join(err, w.Abort())
		}
	}
}

// CreateSnapshot starts a snapshot in the store's folder. For [Store.Checkpoint] in steps,
// add the blocks, and end it with [Store.FinishCheckpoint] or its own Abort.
func (s *Store) CreateSnapshot(z zab.Zxid, membership []byte) (*snapshot.Writer, error) {
	if err := s.repair(); err != nil {
		return nil, err
	}
	return snapshot.Create(s.opts.FS, s.opts.DataDir, snapshot.Header{Zxid: z, Membership: membership, Tag: uint64(s.tag)})
}

// FinishCheckpoint verifies and publishes the snapshot, then removes the oldest ones and
// the log behind those that are kept.
func (s *Store) FinishCheckpoint(w *snapshot.Writer) (bytes int64, err error) {
	info, err := w.Commit()
	if err != nil {
		return 0, err
	}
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
