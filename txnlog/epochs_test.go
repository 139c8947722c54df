package txnlog

import (
	"math/rand/v2"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/zab"
)

func readEpochs(t testing.TB, disk FS) *EpochFiles {
	t.Helper()
	f, err := ReadEpochs(disk, "/")
	require.NoError(t, err)
	return f
}

func TestEpochsNeverFallWhateverIsInterrupted(t *testing.T) {
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 0))
		disk := vfs.NewMem()
		require.NoError(t, disk.MkdirAll("/"))
		disk.SetHook(func(op vfs.Op, _ string) error {
			if op.Mutates() && rng.IntN(6) == 0 {
				return syscall.EIO
			}
			return nil
		})
		var known Epochs
		for range 12 {
			f := readEpochs(t, disk)
			require.True(t, f.Found || len(f.Damage) == 0, "seed %d: both files are bad", seed)
			require.GreaterOrEqual(t, f.Epochs.Accepted, known.Accepted, "seed %d", seed)
			for err := f.Repair(); err == nil; {
				known = f.Epochs
				require.Equal(t, known, readEpochs(t, disk.Durable()).Epochs, "seed %d", seed)
				err = f.Store(Epochs{Accepted: known.Accepted + 1, PromisedTo: zab.Nobody, Current: known.Accepted, Standing: zab.Intact})
			}
			if rng.IntN(2) == 0 {
				disk.PowerCut(rng)
			}
		}
	}
}

func FuzzEpochs(f *testing.F) {
	stored := Epochs{Accepted: 5, PromisedTo: 2, Current: 4, Standing: zab.Intact}
	diskWithEpochs := func(t testing.TB) *vfs.Mem {
		disk := vfs.NewMem()
		require.NoError(t, disk.MkdirAll("/"))
		require.NoError(t, readEpochs(t, disk).Store(stored))
		return disk
	}
	seed, err := vfs.ReadFile(diskWithEpochs(f), "/epochs.a")
	require.NoError(f, err)
	f.Add(seed)
	f.Add(seed[:20])
	f.Fuzz(func(t *testing.T, data []byte) {
		disk := diskWithEpochs(t)
		require.NoError(t, vfs.WriteFile(disk, "/epochs.a", data))
		files, err := ReadEpochs(disk, "/")
		if err != nil {
			require.ErrorIs(t, err, ErrNewer)
			return
		}
		if len(files.Damage) > 0 {
			require.Equal(t, stored, files.Epochs)
		}
		require.NoError(t, files.Repair())
		require.Empty(t, readEpochs(t, disk).Damage)
	})
}
