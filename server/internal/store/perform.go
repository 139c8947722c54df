package store

import (
	"fmt"
	"slices"

	"github.com/zkd/zkd/quorum"
	"github.com/zkd/zkd/server/internal/tree"
)

// WriteResult is what a write produced, for the replica that asked for it.
// Only the installing of a snapshot produces anything.
type WriteResult struct {
	Tree          *tree.Tree
	SnapshotBytes int64
}

// Perform carries out a write that consensus asks for, in the server and the simulator alike.
// Between an append's write and its fsync it calls beforeSync, whose error
// abandons the append there. Any error must stop the member.
func (s *Store) Perform(write quorum.Write, beforeSync func(quorum.Append) error) (result WriteResult, err error) {
	switch w := write.(type) {
	case quorum.Append:
		if err = s.Write(w.Entries, w.Marker); err != nil {
			return result, err
		}
		if err = beforeSync(w); err != nil {
			return result, err
		}
		err = s.Sync()
		if err == nil && isMilestone(w) {
			err = s.NoteEnd()
		}
	case quorum.StoreEpochs:
		err = s.StoreEpochs(w.Epochs)
	case quorum.Truncate:
		err = s.Truncate(w.Keep)
	case quorum.BeginSnapshot:
		err = s.BeginReceive(w.Zxid, w.Membership)
	case quorum.AddBlock:
		err = s.Receive(w.Block)
	case quorum.InstallSnapshot:
		result.Tree, result.SnapshotBytes, err = s.Install()
	case quorum.DiscardSnapshot:
		err = s.AbortReceive()
	default:
		err = fmt.Errorf("unknown write %T", write)
	}
	return result, err
}

// isMilestone reports whether the log's end is worth noting after a batch. An empty
// one comes when writes pause. And a bad sector must never take a membership away
// unnoticed: a sole voter that forgot that it has grown would lead alone.
func isMilestone(batch quorum.Append) bool {
	isMembership := func(e quorum.Entry) bool { return e.Kind != quorum.KindData }
	return !batch.Diff && (len(batch.Entries) == 0 || slices.ContainsFunc(batch.Entries, isMembership))
}
