package store

import (
	"fmt"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/format"
	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/wire"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/tree"
	"github.com/zkd/zkd/snapshot"
)

// storeBlocks writes snapshot 1 with so many blocks, each passed through edit.
func storeBlocks(t *testing.T, blocks int, edit func(int, *zab.Block)) (Options, *vfs.Mem, *tree.Tree) {
	builder := tree.NewBuilder()
	for i := range blocks - 2 { // besides the header and the server's own nodes
		require.NoError(t, builder.AddNode(tree.NodeView{Path: fmt.Sprint("/", i), Data: make([]byte, 64<<10), ACL: wire.OpenACL()}))
	}
	built, err := builder.Finish()
	require.NoError(t, err)
	disk := vfs.NewMem()
	require.NoError(t, disk.MkdirAll("/data"))
	w, err := snapshot.Create(disk, "/data", snapshot.Header{Zxid: 1})
	require.NoError(t, err)
	image := built.Image()
	for i := range blocks {
		b, _ := image.Next()
		edit(i, &b)
		require.NoError(t, w.Add(b))
	}
	_, err = w.Commit()
	require.NoError(t, err)
	return Options{FS: disk, DataDir: "/data", Both: func(first, second func()) {
		var tasks sync.WaitGroup
		tasks.Go(first)
		tasks.Go(second)
		tasks.Wait()
	}}, disk, built
}

func TestLoadTakesEveryBatch(t *testing.T) {
	for _, blocks := range []int{2, batchBlocks, batchBlocks + 1, 2*batchBlocks + 1} {
		o, _, want := storeBlocks(t, blocks, func(int, *zab.Block) {})
		got, _, err := LoadSnapshot(o, 1)
		require.NoError(t, err)
		require.NoError(t, got.Check())
		require.Equal(t, want.Digest(), got.Digest())
	}
}

func TestLoadNamesABadBlockInAnyBatch(t *testing.T) {
	for _, bad := range []int{1, batchBlocks - 1, batchBlocks, batchBlocks + 1} {
		var key []byte
		o, _, _ := storeBlocks(t, batchBlocks+2, func(i int, b *zab.Block) {
			if i == bad {
				key, b.Data = b.Key, b.Data[1:]
			}
		})
		_, _, err := LoadSnapshot(o, 1)
		require.True(t, format.IsDamage(err), err)
		require.ErrorContains(t, err, fmt.Sprintf("block %q", key))
	}
}

// Damage would have a sound snapshot set aside.
func TestLoadDoesNotTakeAFailedReadForDamage(t *testing.T) {
	o, disk, _ := storeBlocks(t, batchBlocks+2, func(int, *zab.Block) {})
	for failing := 1; ; failing++ {
		reads := 0
		disk.SetHook(func(op vfs.Op, _ string) error {
			if op == vfs.OpRead {
				if reads++; reads == failing {
					return syscall.EIO
				}
			}
			return nil
		})
		_, _, err := LoadSnapshot(o, 1)
		if reads < failing {
			require.NoError(t, err)
			require.Greater(t, reads, batchBlocks)
			return
		}
		require.ErrorIs(t, err, syscall.EIO)
		require.False(t, format.IsDamage(err))
	}
}
