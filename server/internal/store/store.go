// Package store is one member's disk: its epochs, log and snapshots, and the
// policy for what to do when some of them are damaged. It starts no goroutine.
//
// A start first takes a survey, which only reads (survey.go). It refuses files that are
// somebody else's (binding.go), and judges whether anything acknowledged may be gone
// (loss.go). Only then does it repair (open.go). docs/glossary.md explains the words.
package store

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math/rand/v2"
	"path/filepath"

	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/tree"
	"github.com/zkd/zkd/txnlog"
)

// Options says where a store is. Zero values are defaults.
type Options struct {
	FS            vfs.FS // the real disk
	DataDir       string // holds the epochs and snapshots
	LogDir        string // DataDir
	SegmentBytes  int64  // 4 MiB
	KeepSnapshots int    // 3
	NoSync        bool
	// Seat is nil for a tool, which neither checks nor changes whose folder this is.
	Seat *Seat
	// Filling is set by the tool that put [UnfinishedFile] there.
	Filling bool
	Rand    *rand.Rand // crypto/rand
	// Both runs two tasks and waits for them. Side by side, they make a start sooner.
	Both func(first, second func())
	// Installing is called again and again while [Store.Install] reads its snapshot back.
	Installing func()
}

func (o Options) withDefaults() Options {
	o.FS = vfs.OrOS(o.FS)
	if o.NoSync {
		o.FS = vfs.NoSync(o.FS)
	}
	o.DataDir = filepath.Clean(o.DataDir)
	o.LogDir = filepath.Clean(cmp.Or(o.LogDir, o.DataDir))
	if o.KeepSnapshots <= 0 {
		o.KeepSnapshots = 3
	}
	return o
}

// Log returns where the store's log is.
func (o Options) Log() txnlog.Options {
	return txnlog.Options{FS: o.FS, Dir: cmp.Or(o.LogDir, o.DataDir), SegmentBytes: o.SegmentBytes, Rand: o.Rand}
}

func (o Options) dirs() []string {
	if o.LogDir == o.DataDir {
		return []string{o.DataDir}
	}
	return []string{o.DataDir, o.LogDir}
}

// Recovered is what a store holds at start.
type Recovered struct {
	Epochs        zab.Epochs
	Tree          *tree.Tree // as of Snapshot; empty if there is none
	Snapshot      zab.Zxid
	SnapshotBytes int64
	Membership    []byte      // as of Snapshot
	Entries       []zab.Entry // all after Snapshot
	Marker        zab.Zxid    // committed at least this far: Snapshot <= Marker <= Last
	// Damage was found and worked around. A power cut alone can put one epoch file here.
	Damage []error
	// Initialized is set if the override file was there.
	Initialized bool
	// Forked is set if the folder was an ensemble's, and this start begins another:
	// Epochs has a new id, which is durable with the first StoreEpochs.
	Forked bool
}

// Last returns the end of the history.
func (r *Recovered) Last() zab.Zxid {
	if n := len(r.Entries); n > 0 {
		return r.Entries[n-1].Zxid
	}
	return r.Snapshot
}

// Store is an open store. One checkpoint at a time may run beside the other
// methods, which are for one goroutine at a time. It must end before Close.
type Store struct {
	opts     Options
	locks    []io.Closer
	epochs   *txnlog.EpochFiles
	binding  binding // as it is next to be stored
	tag      tag     // of the log, and of each new snapshot
	log      *txnlog.Log
	incoming *incoming

	// unrepaired is what a start found after a loss, until the first write acts on it.
	unrepaired *survey
}

// StoreEpochs durably replaces the epochs, and binds the folder to whoever promises them. The
// log is synced first, since the epochs vouch for it: they say how far it reaches, and a
// current epoch claims that epoch's whole starting history.
func (s *Store) StoreEpochs(e zab.Epochs) error {
	if err := s.Sync(); err != nil {
		return err
	}
	if s.opts.Seat != nil {
		s.binding.Member = s.opts.Seat.holder()
	}
	return s.record(e, s.log.Last())
}

// record stores the epochs and the binding in one write. The log must be durable up to reach.
func (s *Store) record(e zab.Epochs, reach zab.Zxid) error {
	s.binding.Reach = reach
	return s.epochs.StoreWith(e, s.binding.encode())
}

// NoteEnd records beside the epochs how far the log reaches, so that a start
// that finds less knows that it is a loss, and no torn write.
func (s *Store) NoteEnd() error {
	if err := s.Sync(); err != nil || !s.epochs.Found {
		return err
	}
	s.binding.Reach = s.log.Last()
	if bytes.Equal(s.binding.encode(), s.epochs.Memo) {
		return nil
	}
	return s.record(s.epochs.Epochs, s.log.Last())
}

// Write appends one batch to the log. It is durable once Sync returns.
func (s *Store) Write(entries []zab.Entry, marker zab.Zxid) error {
	if err := s.repair(); err != nil {
		return err
	}
	return s.log.Write(entries, marker)
}

// Sync makes the last batch durable.
func (s *Store) Sync() error {
	if err := s.repair(); err != nil {
		return err
	}
	return s.log.Sync()
}

// Truncate durably drops the entries after keep.
func (s *Store) Truncate(keep zab.Zxid) error {
	if err := s.repair(); err != nil {
		return err
	}
	// The reach falls first. A crash after the cut would otherwise leave a log that
	// ends before its reach, which is a loss.
	if keep < s.binding.Reach {
		if err := s.record(s.epochs.Epochs, keep); err != nil {
			return err
		}
	}
	return s.log.Truncate(keep)
}

// Finish is the last write before a clean stop. It stores the commit point, which
// saves the next start from waiting for a leader to confirm the log's tail.
func (s *Store) Finish(committed zab.Zxid) error {
	if s.unrepaired != nil {
		return nil
	}
	if err := s.Write(nil, committed); err != nil {
		return err
	}
	return s.NoteEnd()
}

// Close releases the files and the folders. It does not sync.
func (s *Store) Close() error {
	err := s.AbortReceive()
	if s.log != nil {
		err = errors.Join(err, s.log.Close())
	}
	for _, lock := range s.locks {
		err = errors.Join(err, lock.Close())
	}
	s.locks = nil
	return err
}
