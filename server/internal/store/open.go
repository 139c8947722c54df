package store

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/snapshot"
)

// LockFile is what a server locks in each of its folders.
const LockFile = "zkd.lock"

// Open locks the folders, creating them if need be, and recovers what they hold.
// Everything that it returns is durable, unless the member is quarantined.
//
// A bad snapshot or epoch file is worked around if the other files make up for
// it. If they do not, the member is quarantined with the longest sound prefix; see
// also [Seat] and [OverrideFile]. The loss may be a slip that can be undone, such
// as a volume that is not mounted, so the folders stay as they are until the
// first write. Only that sets the damaged files aside.
func Open(o Options) (*Store, Recovered, error) {
	s := &Store{opts: o.withDefaults()}
	found, err := s.open()
	if err != nil {
		return nil, Recovered{}, errors.Join(err, s.Close())
	}
	return s, found.Recovered, nil
}

func (s *Store) open() (*survey, error) {
	if err := s.lock(); err != nil {
		return nil, err
	}
	found, err := takeSurvey(s.opts, true)
	if err != nil {
		return nil, err
	}
	s.epochs = found.epochs
	found.Forked = found.forks()
	if found.Forked || found.outgrowsStandalone() {
		found.binding.Parent = found.loggedEnsemble()
		found.Epochs.Ensemble, found.Epochs.Provisional = s.opts.random()|1, false
	}
	if found.loss != nil && !found.Initialized {
		kept := *found
		kept.Tree, kept.Entries = nil, nil // they are the caller's, and may be large
		s.unrepaired = &kept
		return found, nil
	}
	return found, s.actOn(found)
}

// repair runs before each write. After a start that found a loss, the first call does what
// Open put off: it stores the quarantine, and sets the damaged files aside.
func (s *Store) repair() error {
	found := s.unrepaired
	if found == nil {
		return nil
	}
	// The volume may have been mounted meanwhile, and its files must not be overwritten.
	now, err := listFolders(s.opts)
	if err != nil {
		return err
	}
	if !slices.Equal(now.files(), found.folders.files()) {
		return fmt.Errorf("the files in %s have changed since this member started without some of them: start it again",
			strings.Join(s.opts.dirs(), " or "))
	}
	if err := s.actOn(found); err != nil {
		return err
	}
	s.unrepaired = nil
	return nil
}

// actOn makes the folders durably hold what the survey describes. After a crash that may be in
// the page cache alone, and a member must not vote with it until it is on disk. (D0)
func (s *Store) actOn(found *survey) (err error) {
	// First, because on a full disk nothing else could be written.
	if err := snapshot.Sweep(s.opts.FS, s.opts.DataDir); err != nil {
		return err
	}
	// This also syncs the folder, and so the name of a snapshot that is only in the cache.
	if err := s.epochs.Repair(); err != nil {
		return err
	}
	// A loss or a frayed end is recorded before the log is repaired. Otherwise a crash in
	// between would leave a short log that looks whole, and the member would vote with it.
	s.binding = found.rebind()
	if !found.blank() && (found.recorded != s.epochs.Epochs || s.binding.Log != found.binding.Log) {
		if err := s.record(found.recorded, min(s.binding.Reach, found.log.Last)); err != nil {
			return err
		}
	}
	s.tag, found.log.Tag = s.binding.Log, uint64(s.binding.Log)
	s.log, err = found.log.Open()
	if err != nil {
		return err
	}
	s.binding.Previous = s.binding.Log
	if err := s.setAside(found); err != nil {
		return err
	}
	if found.Initialized {
		return s.consumeOverride(found)
	}
	return nil
}

func (s *Store) lock() error {
	for i, dir := range s.opts.dirs() {
		if err := s.opts.FS.MkdirAll(dir); err != nil {
			return err
		}
		if i > 0 && !s.opts.separateLog() {
			break
		}
		lock, err := s.opts.FS.Lock(filepath.Join(dir, LockFile))
		if err != nil {
			return fmt.Errorf("cannot use the folder %s: %w", dir, err)
		}
		s.locks = append(s.locks, lock)
	}
	return nil
}

func (s *Store) setAside(found *survey) error {
	if len(found.badSnapshots) == 0 {
		return nil
	}
	for _, z := range found.badSnapshots {
		if err := format.MoveAside(s.opts.FS, snapshot.Path(s.opts.DataDir, z)); err != nil {
			return err
		}
	}
	return s.opts.FS.SyncDir(s.opts.DataDir)
}

// consumeOverride stores that the member is intact, and then removes the operator's file. Left
// there, it would excuse the next loss too.
func (s *Store) consumeOverride(found *survey) error {
	if err := s.StoreEpochs(found.Epochs); err != nil {
		return err
	}
	if err := s.opts.FS.Remove(filepath.Join(s.opts.DataDir, OverrideFile)); err != nil {
		return err
	}
	return s.opts.FS.SyncDir(s.opts.DataDir)
}
