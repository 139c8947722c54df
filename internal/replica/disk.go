package replica

import (
	"fmt"

	"github.com/zkd/zkd/internal/store"
	"github.com/zkd/zkd/internal/tree"
	"github.com/zkd/zkd/quorum"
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
		if err = disk.Sync(); err == nil && len(w.Entries) == 0 && !w.Diff { // writes have paused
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
