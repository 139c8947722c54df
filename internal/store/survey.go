package store

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/tree"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/snapshot"
	"github.com/zkd/zkd/txnlog"
)

// OverrideFile, in the data folder, tells a member to start with what it has.
const OverrideFile = "initialize"

// UnfinishedFile, in the data folder, says that a tool has begun to fill it and not finished.
const UnfinishedFile = "zkd.unfinished"

// Inspect returns what Open would, but takes no lock and changes nothing.
func Inspect(o Options) (Recovered, error) { return inspect(o, true) }

// InspectLog is Inspect without the tree. It does not read the snapshots'
// blocks, so it cannot see damage in them.
func InspectLog(o Options) (Recovered, error) { return inspect(o, false) }

func inspect(o Options, withTree bool) (Recovered, error) {
	s, err := takeSurvey(o.withDefaults(), withTree)
	if err != nil {
		return Recovered{}, err
	}
	return s.Recovered, nil
}

// survey is what is on the disk, and what opening it will come to.
type survey struct {
	Recovered
	opts         Options
	epochs       *txnlog.EpochFiles
	log          *txnlog.Survey
	anySnapshot  bool
	badSnapshots []zab.Zxid // newest first
	// loss is why something acknowledged may be gone, and quarantine the epochs that record it.
	loss       error
	quarantine zab.Epochs
}

func takeSurvey(o Options, withTree bool) (s *survey, err error) {
	s = &survey{opts: o}
	names, err := o.FS.List(o.DataDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if slices.Contains(names, UnfinishedFile) && !o.Filling {
		return nil, fmt.Errorf("%s is incomplete: the restore, import or backup that was writing it did not finish (it left %s), so run that command again",
			o.DataDir, UnfinishedFile)
	}
	if s.epochs, err = txnlog.ReadEpochs(o.FS, o.DataDir); err != nil {
		return nil, err
	}
	if err = s.findSnapshot(withTree); err != nil {
		return nil, err
	}
	s.log, err = txnlog.Scan(o.log(), s.Snapshot, func(e zab.Entry) error {
		if len(s.Entries) == cap(s.Entries) { // append's small steps would copy a long log five times
			s.Entries = slices.Grow(s.Entries, len(s.Entries))
		}
		s.Entries = append(s.Entries, e)
		return nil
	})
	if err != nil {
		return nil, err
	}
	s.Marker = s.log.Marker
	s.Initialized = slices.Contains(names, OverrideFile)
	if s.blank() {
		if err := refuseApache(o); err != nil {
			return nil, err
		}
	}
	return s, s.judge()
}

// findSnapshot takes the newest that is sound.
func (s *survey) findSnapshot(withTree bool) error {
	zxids, err := snapshot.List(s.opts.FS, s.opts.DataDir)
	if err != nil {
		return err
	}
	s.anySnapshot = len(zxids) > 0
	for _, z := range slices.Backward(zxids) {
		var info snapshot.Info
		if withTree {
			s.Tree, info, err = LoadSnapshot(s.opts, z)
		} else {
			info, err = snapshot.Stat(s.opts.FS, s.opts.DataDir, z)
		}
		if !format.IsDamage(err) {
			s.Snapshot, s.SnapshotBytes, s.Membership = z, info.Bytes, info.Membership
			return err
		}
		s.Damage, s.badSnapshots = append(s.Damage, err), append(s.badSnapshots, z)
	}
	if withTree {
		s.Tree = tree.New()
	}
	return nil
}

// blank allows for an empty log, which the first start makes before any epochs.
func (s *survey) blank() bool {
	return !s.epochs.Found && len(s.epochs.Damage) == 0 && !s.anySnapshot && s.log.Last == 0 && s.log.Damage == nil
}

func (s *survey) judge() error {
	s.Epochs = s.epochs.Epochs
	historyLoss, epochLoss := s.historyLoss(), s.epochLoss()
	s.Damage = append(s.Damage, s.epochs.Damage...)
	for _, loss := range []error{historyLoss, epochLoss} {
		if loss != nil {
			s.Damage = append(s.Damage, loss)
		}
	}
	reached := s.log.Last.Epoch()
	switch {
	case epochLoss != nil:
		s.Epochs = zab.Epochs{Accepted: reached, PromisedTo: zab.Nobody, Current: reached, Standing: zab.Amnesic}
	case historyLoss != nil && s.Epochs.Standing != zab.Amnesic:
		s.Epochs.Standing = zab.Quarantined
	}
	s.loss, s.quarantine = errors.Join(historyLoss, epochLoss), s.Epochs

	lost := s.Epochs.Standing == zab.Quarantined || s.Epochs.Standing == zab.Amnesic
	switch {
	case s.Initialized:
		if lost {
			// Its vote must not claim a history that it may no longer hold, and beat one that does.
			s.Epochs.Current = min(s.Epochs.Current, reached)
		} else if s.blank() {
			s.Epochs.PromisedTo = zab.Nobody
		}
		s.Epochs.Standing = zab.Intact
	case lost && s.opts.Sole:
		return s.refusal()
	}
	return nil
}

func (s *survey) historyLoss() error {
	switch {
	case s.log.Damage != nil:
		return s.log.Damage
	case s.log.Missing && !s.blank():
		return fmt.Errorf("the log is missing: %s has no sound file named log.*", s.opts.LogDir)
	case len(s.badSnapshots) > 0 && s.log.Last < s.badSnapshots[0]:
		return fmt.Errorf("the log ends at %v, so it cannot stand in for %s", s.log.Last, snapshot.Path(s.opts.DataDir, s.badSnapshots[0]))
	}
	return nil
}

func (s *survey) epochLoss() error {
	if s.epochs.Found || s.blank() {
		return nil
	}
	return fmt.Errorf("the epochs are lost: neither %s nor epochs.b is sound", filepath.Join(s.opts.DataDir, "epochs.a"))
}

func (s *survey) refusal() error {
	cause := errors.Join(s.Damage...)
	if s.loss == nil {
		cause = fmt.Errorf("%s belongs to a member that is %v", s.opts.DataDir, s.Epochs.Standing)
	}
	return fmt.Errorf("%w\nacknowledged writes may be lost, and a standalone server has no peer to restore them: "+
		"restore a backup, or create the file %s to start with the history up to %v",
		cause, filepath.Join(s.opts.DataDir, OverrideFile), s.log.Last)
}

// refuseApache keeps a server from starting empty beside the data it was meant to serve.
func refuseApache(o Options) error {
	for _, dir := range o.dirs() {
		names, err := o.FS.List(filepath.Join(dir, "version-2"))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("looking for Apache ZooKeeper's data, which would need `zkd import`: %w", err)
		}
		for _, name := range names {
			if strings.HasPrefix(name, "snapshot.") || strings.HasPrefix(name, "log.") {
				return fmt.Errorf("%s holds Apache ZooKeeper's data, which zkd does not serve in place: "+
					"convert it with `zkd import --from %s --to NEW_DATADIR`", dir, o.DataDir)
			}
		}
	}
	return nil
}
