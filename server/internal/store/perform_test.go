package store

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/quorum"
)

func TestLosingAMembershipOrWhatPrecededAPauseIsNeverTakenForATear(t *testing.T) {
	const segment = "/data/log.0000000000000000"
	txn, membership := zab.Entry{Zxid: zab.MakeZxid(1, 1)}, zab.Entry{Zxid: zab.MakeZxid(1, 1), Kind: zab.KindMembership}
	for name, batches := range map[string][]quorum.Append{
		"a membership": {{Entries: []zab.Entry{membership}}},
		"a pause":      {{Entries: []zab.Entry{txn}}, {}},
	} {
		options := Options{FS: vfs.NewMem(), DataDir: "/data"}
		disk, _, err := Open(options)
		require.NoError(t, err)
		require.NoError(t, disk.StoreEpochs(zab.Epochs{Accepted: 1, Current: 1, Standing: zab.Intact}))
		empty, err := vfs.ReadFile(options.FS, segment)
		require.NoError(t, err)
		for _, batch := range batches {
			_, err := disk.Perform(batch, func(quorum.Append) error { return nil })
			require.NoError(t, err)
		}
		require.NoError(t, vfs.WriteFile(options.FS, segment, empty))
		found, err := Inspect(options)
		require.NoError(t, err)
		require.Equal(t, zab.Quarantined, found.Epochs.Standing, name)
	}
}
