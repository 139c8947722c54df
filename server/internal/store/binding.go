package store

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/snapshot"
	"github.com/zkd/zkd/txnlog"
)

// tag marks the files that belong together. Its high half is drawn once for a
// member's folders. Its low half is drawn again whenever the member goes on without
// some of its files, so that those are known as out of date if they come back.
// The files of format version 1 have the tag zero.
type tag uint64

func (t tag) owner() uint32 { return uint32(t >> 32) }

// binding is stored with the epochs, and says which member and which files they belong with.
// Without it a log that was swapped, or put back from an old copy, would look sound, and the
// member would vote with a history that is not the one it acknowledged.
type binding struct {
	Log tag
	// Previous is what the log was tagged before. It differs from Log only until
	// the log has been tagged anew, and so before anything is promised.
	Previous  tag
	Member    zab.ID   // Nobody until it first promises an epoch in an ensemble
	Parent    uint64   // the ensemble that this one forked from
	Reach     zab.Zxid // the log reaches at least this far
	Inherited zab.Zxid // snapshots up to here were made under an earlier owner
}

func (b binding) encode() []byte {
	data, _ := binary.Append(nil, binary.BigEndian, b) // its size is fixed, so this cannot fail
	return data
}

func decodeBinding(memo []byte) (b binding, err error) {
	if len(memo) == 0 {
		return binding{Member: zab.Nobody}, nil
	}
	_, err = binary.Decode(memo, binary.BigEndian, &b)
	return b, err
}

// logMatches reports whether the log bears the tag that the epochs expect. One without a
// readable tag passes, since it counts as lost anyway.
func (s *survey) logMatches() bool {
	found := tag(s.log.Tag)
	return found == s.binding.Log || found == s.binding.Previous || s.log.Missing || found == 0 && s.log.Damage != nil
}

// refuseStrangers stops a start on files that are somebody else's. Quarantine
// would set them aside, and so cost a second member its data.
func (s *survey) refuseStrangers() error {
	b, seat := s.binding, s.opts.Seat
	stranger := func(path string) error {
		return fmt.Errorf("%s was written by another member, or for another data folder than %s: "+
			"correct dataDir and dataLogDir, or take away the files that were copied in", path, s.opts.DataDir)
	}
	if !s.epochs.Found {
		if s.snapshotTag != 0 && s.log.Tag != 0 && s.snapshotTag.owner() != tag(s.log.Tag).owner() && !s.Initialized {
			return fmt.Errorf("the epochs in %s are lost, and without them nothing shows that the snapshot there belongs with the log in %s: "+
				"put them back, empty both folders to sync from a leader, or create the file %s to start with these files",
				s.opts.DataDir, s.opts.LogDir, filepath.Join(s.opts.DataDir, OverrideFile))
		}
		return nil
	}
	ensemble := s.epochs.Epochs.Ensemble
	switch {
	case seat.inEnsemble() && b.Member != zab.Nobody && b.Member != seat.ID && !s.Initialized:
		return fmt.Errorf("%s belongs to member %d, and this is member %d: correct myid or dataDir; if the folder is a copy, "+
			"empty it to sync from the leader, or create the file %s to vote with it at the risk of losing writes",
			s.opts.DataDir, b.Member, seat.ID, filepath.Join(s.opts.DataDir, OverrideFile))
	case !s.logMatches() && tag(s.log.Tag).owner() != b.Log.owner():
		return stranger(s.newestSegment())
	case s.Snapshot > b.Inherited && s.snapshotTag.owner() != b.Log.owner():
		return stranger(snapshot.Path(s.opts.DataDir, s.Snapshot))
	case s.epochs.Epochs.Standing == zab.Intact && s.historyLoss() == nil && ensemble != 0 &&
		!slices.Contains([]uint64{0, ensemble, b.Parent}, s.loggedEnsemble()):
		return fmt.Errorf("the epochs in %s are of another ensemble than the history beside them: "+
			"put the right files back, or empty the folders to sync from the leader", s.opts.DataDir)
	}
	return s.refuseStaleFork()
}

func (s *survey) newestSegment() string {
	segments, _ := txnlog.Segments(s.opts.Log()) // the scan has just listed them
	if len(segments) == 0 {
		return s.opts.LogDir
	}
	return format.Path(s.opts.LogDir, "log.", segments[len(segments)-1])
}

// rebind returns the binding to go on with. Folders that have no tag yet, or that pass to a
// new member, get a whole new one. After a loss only the low half is new, so that the missing
// files are known as ours, but out of date, if they come back.
func (s *survey) rebind() binding {
	b, seat := s.binding, s.opts.Seat
	if !s.log.Missing {
		b.Previous = tag(s.log.Tag)
	}
	if !s.epochs.Found && !s.blank() { // the owner stays, so that the epochs are known if they come back
		b.Log, b.Inherited, b.Member = tag(s.log.Tag), s.Snapshot, seat.holder()
	}
	// A folder that no member has claimed may have been copied for several.
	claimed := s.epochs.Found && seat.inEnsemble() && b.Member != seat.ID
	fresh := tag(s.opts.random())
	switch {
	case b.Log == 0 || claimed:
		b.Log, b.Inherited = fresh|1<<32, s.Snapshot
	case s.loss != nil:
		b.Log = b.Log>>32<<32 | fresh>>32
	}
	return b
}

func (o Options) random() uint64 {
	if o.Rand != nil {
		return o.Rand.Uint64()
	}
	return rand.Uint64()
}
