package replica

import (
	"fmt"
	"slices"

	"github.com/zkd/zkd/quorum"
	"github.com/zkd/zkd/server/internal/store"
	"github.com/zkd/zkd/server/internal/tree"
)

// WriteResult carries what a write produced from [Perform] to [Replica.Written].
type WriteResult struct {
	tree  *tree.Tree
	bytes int64
}

// Perform carries out a write. It touches no Replica and needs no lock.
// Between an append's write and its fsync it calls beforeSync, whose error
// abandons the append there. Any error must stop the member.
func Perform(disk *store.Store, write quorum.Write, beforeSync func(quorum.Append) error) (result WriteResult, err error) {
	switch w := write.(type) {
	case quorum.Append:
		if err = disk.Write(w.Entries, w.Marker); err != nil {
			return result, err
		}
		if err = beforeSync(w); err != nil {
			return result, err
		}
		if err = disk.Sync(); err == nil && isMilestone(w) {
			err = disk.NoteEnd()
		}
	case quorum.StoreEpochs:
		err = disk.StoreEpochs(w.Epochs)
	case quorum.Truncate:
		err = disk.Truncate(w.Keep)
	case quorum.BeginSnapshot:
		err = disk.BeginReceive(w.Zxid, w.Membership)
	case quorum.AddBlock:
		err = disk.Receive(w.Block)
	case quorum.InstallSnapshot:
		result.tree, result.bytes, err = disk.Install()
	case quorum.DiscardSnapshot:
		err = disk.AbortReceive()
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
