package datadir

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/store"
	"github.com/zkd/zkd/server/internal/tree"
)

// disk describes a member's folder.
type disk struct {
	epoch            uint32
	log              []string // zxids
	marker, snapshot string
	data             []byte // of every entry
	ensemble         uint64
	quarantined      bool
}

func zxid(t *testing.T, text string) zab.Zxid {
	var z Zxid
	if text != "" {
		require.NoError(t, z.UnmarshalText([]byte(text)))
	}
	return zab.Zxid(z)
}

func (d disk) write(t *testing.T) store.Options {
	o := store.Options{FS: vfs.NewMem(), DataDir: "/data", SegmentBytes: 100}
	s, _, err := store.Open(o)
	require.NoError(t, err)
	epochs := zab.Epochs{Accepted: d.epoch, Current: d.epoch, Standing: zab.Intact}
	if d.quarantined {
		epochs.Standing = zab.Quarantined
	}
	require.NoError(t, s.StoreEpochs(epochs))
	var prev zab.Zxid
	for _, text := range d.log {
		require.NoError(t, s.Write([]zab.Entry{{Zxid: zxid(t, text), Prev: prev, Data: d.data}}, zxid(t, d.marker)))
		prev = zxid(t, text)
	}
	if d.snapshot != "" {
		checkpoint(t, s, zxid(t, d.snapshot), zab.Membership{Ensemble: d.ensemble}.Encode(), tree.New())
	}
	require.NoError(t, s.Close())
	return o
}

func checkpoint(t *testing.T, s *store.Store, z zab.Zxid, membership []byte, of *tree.Tree) {
	image := of.Image()
	defer image.Close()
	_, err := s.Checkpoint(z, membership, func() (zab.Block, bool, error) {
		b, more := image.Next()
		return b, more, nil
	})
	require.NoError(t, err)
}

func TestDiff(t *testing.T) {
	history := []string{"1:1", "1:2", "2:1", "2:2"}
	orphaned := []string{"1:1", "1:2", "1:3", "1:4", "1:5"}
	ahead := disk{epoch: 2, log: history, marker: "2:1"}
	snapshotted := disk{epoch: 2, log: history, snapshot: "2:1", ensemble: 7}
	for name, c := range map[string]struct {
		leader, other  disk
		sync, shared   string
		drops, fetches int
		reason         string
	}{
		"level":               {ahead, ahead, SyncDiff, "2:2", 0, 0, ""},
		"behind":              {ahead, disk{epoch: 1, log: history[:1]}, SyncDiff, "1:1", 0, 3, ""},
		"orphans":             {ahead, disk{epoch: 1, log: orphaned}, SyncTrunc, "1:2", 3, 2, ""},
		"epoch beats last":    {disk{epoch: 2, log: history[:2]}, disk{epoch: 1, log: orphaned}, SyncTrunc, "1:2", 3, 0, ""},
		"quarantined, ahead":  {disk{epoch: 2, log: history[:3]}, disk{epoch: 2, log: history, quarantined: true}, SyncTrunc, "2:1", 1, 0, ""},
		"at the snapshot":     {snapshotted, disk{epoch: 2, log: history[:3]}, SyncDiff, "2:1", 0, 1, ""},
		"behind the snapshot": {snapshotted, disk{epoch: 1, log: orphaned}, SyncSnap, "1:2", 3, 1, "only after 2:1"},
		"committed orphans":   {ahead, disk{epoch: 1, log: orphaned, marker: "1:3"}, SyncConflict, "", 0, 0, "committed up to 1:3"},
		"another entry":       {ahead, disk{epoch: 1, log: history[:1], data: []byte("x")}, SyncConflict, "", 0, 0, "entry 1:1"},
		"another ensemble":    {snapshotted, disk{epoch: 1, log: history[:1], snapshot: "1:1", ensemble: 8}, SyncConflict, "", 0, 0, "ensemble 0x8"},
		"skipped the meeting": {disk{epoch: 3, log: history[:2]}, disk{epoch: 2, log: []string{"1:1", "2:1"}}, SyncConflict, "", 0, 0, "past the leader's entry 1:2"},
	} {
		t.Run(name, func(t *testing.T) {
			members, err := diff([]store.Options{c.leader.write(t), c.other.write(t)})
			require.NoError(t, err)
			require.Equal(t, SyncLeads, members[0].Sync)
			got := members[1]
			require.Equal(t, c.sync, got.Sync)
			require.Equal(t, [2]int{c.drops, c.fetches}, [2]int{got.Drops, got.Fetches})
			require.Contains(t, got.Reason, c.reason)
			if c.shared != "" {
				require.Equal(t, c.shared, got.Shared.String())
			}
		})
	}
}

func TestWindowHoldsWhatIsUncommittedAndWhatFits(t *testing.T) {
	h := history{}
	for z := range zab.Zxid(5) {
		h.marks = append(h.marks, mark{zxid: z + 1, weight: zab.WindowBytes / 2})
	}
	for committed, base := range map[Zxid]zab.Zxid{5: 3, 3: 3, 2: 2, 0: 0} {
		h.Committed = committed
		require.Equal(t, base, h.window())
	}
}
