package store

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/tree"
	"github.com/zkd/zkd/snapshot"
	"github.com/zkd/zkd/txnlog"
)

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
	folders      folders
	epochs       *txnlog.EpochFiles
	binding      binding
	log          *txnlog.Survey
	anySnapshot  bool
	snapshotTag  tag
	badSnapshots []zab.Zxid       // newest first
	memberships  []zab.Membership // the last that is known to be committed, then any logged since
	// loss is why something acknowledged may be gone.
	loss error
	// recorded is what to store before any file is repaired.
	recorded zab.Epochs
}

// takeSurvey reads the epochs, the newest sound snapshot and the log after it, and judges them
// together. It changes nothing, so a start that is refused can be tried again.
func takeSurvey(o Options, withTree bool) (s *survey, err error) {
	s = &survey{opts: o}
	s.folders, err = listFolders(o)
	if err != nil {
		return nil, err
	}
	if err = s.folders.check(o); err != nil {
		return nil, err
	}
	s.epochs, err = txnlog.ReadEpochs(o.FS, o.DataDir)
	if err != nil {
		return nil, err
	}
	if err = s.readHistory(withTree); err != nil {
		return nil, err
	}
	s.Marker, s.Initialized = s.log.Marker, slices.Contains(s.folders.data, OverrideFile)
	s.findMemberships()
	if s.blank() {
		if err := refuseApache(o); err != nil {
			return nil, err
		}
	}
	s.binding, err = decodeBinding(s.epochs.Memo)
	if err != nil {
		return nil, fmt.Errorf("the epochs in %s: %w", o.DataDir, err)
	}
	if err := s.refuseStrangers(); err != nil {
		return nil, err
	}
	return s, s.judge()
}

// findMemberships collects the memberships that say which ensemble the history is of. It skips
// one that does not decode: package quorum will refuse that.
func (s *survey) findMemberships() {
	take := func(z zab.Zxid, data []byte) {
		m, err := zab.DecodeMembership(data)
		if err != nil || m.Ensemble == 0 {
			return
		}
		if z <= s.Marker {
			s.memberships = nil
		}
		s.memberships = append(s.memberships, m)
	}
	take(s.Snapshot, s.Membership)
	for _, e := range s.Entries {
		if e.Kind == zab.KindMembership {
			take(e.Zxid, e.Data)
		}
	}
}

// loggedEnsemble returns the newest id in the history, or zero.
func (s *survey) loggedEnsemble() uint64 {
	if len(s.memberships) == 0 {
		return 0
	}
	return s.memberships[len(s.memberships)-1].Ensemble
}

// readHistory takes the newest snapshot that is sound, and beside it reads the log after it. An
// older one will do as long as the log reaches past the bad ones, which historyLoss checks.
func (s *survey) readHistory(withTree bool) error {
	zxids, err := snapshot.List(s.opts.FS, s.opts.DataDir)
	if err != nil {
		return err
	}
	s.anySnapshot = len(zxids) > 0
	for _, z := range slices.Backward(zxids) {
		var logErr error
		s.opts.both(func() { err = s.readSnapshot(z, withTree) }, func() { logErr = s.readLog(z) })
		if !format.IsDamage(err) {
			return cmp.Or(err, logErr)
		}
		s.Damage, s.badSnapshots = append(s.Damage, err), append(s.badSnapshots, z)
	}
	if withTree {
		s.Tree = tree.New()
	}
	return s.readLog(0)
}

func (s *survey) readSnapshot(z zab.Zxid, withTree bool) (err error) {
	var info snapshot.Info
	if withTree {
		s.Tree, info, err = LoadSnapshot(s.opts, z)
	} else {
		info, err = snapshot.Stat(s.opts.FS, s.opts.DataDir, z)
	}
	if err == nil {
		s.Snapshot, s.SnapshotBytes, s.Membership, s.snapshotTag = z, info.Bytes, info.Membership, tag(info.Tag)
	}
	return err
}

func (s *survey) readLog(after zab.Zxid) (err error) {
	var entries []zab.Entry
	s.log, err = txnlog.Scan(s.opts.Log(), after, func(e zab.Entry) error {
		if len(entries) == cap(entries) { // append's small steps would copy a long log five times
			entries = slices.Grow(entries, len(entries))
		}
		entries = append(entries, e)
		return nil
	})
	s.Entries = entries
	return err
}

// blank reports whether the folders show no trace of a member. An empty log is none, since a
// first start makes that before any epochs.
func (s *survey) blank() bool {
	return !s.epochs.Found && len(s.epochs.Damage) == 0 && !s.anySnapshot && s.log.Last == 0 && s.log.Damage == nil
}
