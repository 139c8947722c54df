package store

import (
	"fmt"
	"math/rand/v2"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/zab"
)

// atEveryOperation runs test with n = 0, 1, 2... until it says that the fault
// at the nth operation never came.
func atEveryOperation(t *testing.T, atLeast int, test func(t *testing.T, n int) (struck bool)) {
	n := 0
	for struck := true; struck; n++ {
		if !t.Run(fmt.Sprint("operation ", n), func(t *testing.T) { struck = test(t, n) }) {
			return
		}
	}
	require.Greater(t, n, atLeast)
}

// strike calls fault in place of the nth operation that counts.
func strike(disk *vfs.Mem, n int, counts func(vfs.Op) bool, fault func()) (struck *bool) {
	struck = new(bool)
	disk.SetHook(func(op vfs.Op, _ string) error {
		if !counts(op) {
			return nil
		}
		if n--; n != -1 {
			return nil
		}
		*struck = true
		fault()
		return syscall.EIO
	})
	return struck
}

// requireWhole checks that nothing acknowledged is lost, that what Open returns
// is durable, and that the store goes on working.
func (w *world) requireWhole(disk *vfs.Mem) {
	disk.SetHook(nil)
	r := w.reopen()
	require.LessOrEqual(w.t, r.Epochs.Standing, zab.Intact, r.Damage)
	require.GreaterOrEqual(w.t, r.Epochs.Current, w.epochs.Current)
	count := w.prefix(r)
	require.GreaterOrEqual(w.t, count, w.acked)

	durable := w.opts
	durable.FS = disk.Durable()
	kept, err := InspectLog(durable)
	require.NoError(w.t, err)
	require.Empty(w.t, kept.Damage)
	require.Equal(w.t, r.Epochs, kept.Epochs)
	require.Equal(w.t, r.Last(), kept.Last())

	w.history, w.acked = w.history[:count], count
	require.NoError(w.t, run(w.newEpoch, w.write))
	disk.PowerCut(nil)
	r = w.reopen()
	require.Empty(w.t, r.Damage)
	require.Equal(w.t, w.acked, w.prefix(r))
}

func TestFailureAtEveryOperation(t *testing.T) {
	atEveryOperation(t, 200, func(t *testing.T, n int) bool {
		w, disk := newMemWorld(t)
		struck := strike(disk, n, func(vfs.Op) bool { return true }, func() {})
		if err := w.live(); *struck {
			require.ErrorIs(t, err, syscall.EIO)
		} else {
			require.NoError(t, err)
		}
		disk.Crash()
		w.requireWhole(disk)
		return *struck
	})
}

func TestPowerCutAtEveryOperation(t *testing.T) {
	atEveryOperation(t, 150, func(t *testing.T, n int) (struck bool) {
		for _, rng := range []*rand.Rand{nil, rand.New(rand.NewPCG(1, uint64(n))), rand.New(rand.NewPCG(2, uint64(n)))} {
			w, disk := newMemWorld(t)
			cut := func() { disk.PowerCut(rng) }
			hit := strike(disk, n, vfs.Op.Mutates, cut)
			err := w.live()
			struck = *hit
			require.Equal(t, struck, err != nil, err)
			if rng != nil { // and again, during recovery
				strike(disk, rng.IntN(16), vfs.Op.Mutates, cut)
				_ = w.open()
			}
			cut()
			w.requireWhole(disk)
		}
		return struck
	})
}

func TestFullDisk(t *testing.T) {
	for capacity := int64(1); capacity < 2500; capacity += 61 {
		w, disk := newMemWorld(t)
		disk.SetCapacity(capacity)
		require.ErrorIs(t, w.live(), syscall.ENOSPC)
		disk.SetCapacity(0)
		disk.Crash()
		w.requireWhole(disk)
	}
}

func TestQuarantineIsDurableBeforeTheEvidenceGoes(t *testing.T) {
	atEveryOperation(t, 10, func(t *testing.T, n int) (struck bool) {
		for seed := range uint64(4) {
			w, disk := newMemWorld(t)
			require.NoError(t, run(w.open, w.newEpoch, w.write, w.write, w.write, w.write, w.close))
			require.NoError(t, disk.Flip("/log/log.0000000000000000", 160))
			hit := strike(disk, n, vfs.Op.Mutates, func() { disk.PowerCut(rand.New(rand.NewPCG(seed, uint64(n)))) })
			_ = run(w.open, w.sync)
			struck = *hit
			disk.SetHook(nil)
			disk.Crash()
			r := w.reopen()
			require.Equal(t, zab.Quarantined, r.Epochs.Standing)
			require.Equal(t, 1, w.prefix(r))
			require.NoError(t, w.sync())
			require.Contains(t, disk.Files(), "/log/log.0000000000000000.damaged")
		}
		return struck
	})
}

// Each operation of a checkpoint in turn waits while a SNAP is installed and
// more is written, which also shows that those never wait for a checkpoint.
func TestInstallDuringACheckpoint(t *testing.T) {
	atEveryOperation(t, 8, func(t *testing.T, n int) (struck bool) {
		w, disk := newMemWorld(t)
		w.opts.KeepSnapshots = 1
		require.NoError(t, run(w.open, w.newEpoch, w.write, w.checkpoint, w.write, w.write, w.write, w.write))
		disk.SetHook(func(vfs.Op, string) error {
			if n--; n == -1 {
				struck = true
				require.NoError(t, run(w.snap, w.write, w.write, w.write))
			}
			return nil
		})
		require.NoError(t, w.checkpoint())
		disk.PowerCut(nil)
		w.requireWhole(disk)
		return struck
	})
}

func TestCheckpointDoesNotPurgeBehindAnUnsyncedInstall(t *testing.T) {
	for seed := range uint64(16) {
		w, disk := newMemWorld(t)
		w.opts.KeepSnapshots = 1
		require.NoError(t, run(w.open, w.newEpoch, w.write, w.write, w.write, w.write))
		disk.SetHook(func(op vfs.Op, _ string) error {
			if op == vfs.OpList { // the checkpoint is about to choose what to keep
				strike(disk, 0, func(op vfs.Op) bool { return op == vfs.OpSyncDir }, func() {})
				require.ErrorIs(t, w.snap(), syscall.EIO)
			}
			return nil
		})
		require.NoError(t, w.checkpoint())
		disk.PowerCut(rand.New(rand.NewPCG(seed, 0)))
		w.requireWhole(disk)
	}
}
