package store

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/zab"
	"github.com/zkd/zkd/server/internal/tree"
	"github.com/zkd/zkd/snapshot"
)

func filesNamed(disk *vfs.Mem, prefix string) []string {
	return slices.DeleteFunc(disk.Files(), func(path string) bool { return !strings.HasPrefix(filepath.Base(path), prefix) })
}

func spoil(t *testing.T, disk *vfs.Mem, paths ...string) {
	for _, path := range paths {
		require.NoError(t, disk.Flip(path, 20))
	}
}

func remove(t *testing.T, disk *vfs.Mem, paths ...string) {
	for _, path := range paths {
		require.NoError(t, disk.Remove(path))
	}
}

func TestBlankStaysBlank(t *testing.T) {
	w, _ := newMemWorld(t)
	for range 2 {
		r := w.reopen()
		require.Equal(t, tree.New().Digest(), r.Tree.Digest())
		r.Tree = nil
		require.Zero(t, r)
		require.NoError(t, w.close())
	}
}

func TestLoss(t *testing.T) {
	for name, c := range map[string]struct {
		harm     func(t *testing.T, disk *vfs.Mem)
		standing zab.Standing
		names    string
		whole    bool
	}{
		"all segments":  {func(t *testing.T, d *vfs.Mem) { remove(t, d, filesNamed(d, "log.")...) }, zab.Quarantined, "/log", false},
		"no snapshots":  {func(t *testing.T, d *vfs.Mem) { remove(t, d, filesNamed(d, "snapshot.")...) }, zab.Quarantined, "/log/log.", false},
		"bad snapshots": {func(t *testing.T, d *vfs.Mem) { spoil(t, d, filesNamed(d, "snapshot.")...) }, zab.Quarantined, "/data/snapshot.", false},
		"no epochs":     {func(t *testing.T, d *vfs.Mem) { remove(t, d, filesNamed(d, "epochs.")...) }, zab.Amnesic, "/data/epochs.a", true},
		"bad epochs":    {func(t *testing.T, d *vfs.Mem) { spoil(t, d, filesNamed(d, "epochs.")...) }, zab.Amnesic, "/data/epochs.a", true},
	} {
		t.Run(name, func(t *testing.T) {
			w, disk := newMemWorld(t)
			require.NoError(t, w.live())
			c.harm(t, disk)
			files, version := disk.Files(), disk.Version()

			w.opts.Seat = standalone
			err := w.open()
			require.ErrorContains(t, err, c.names)
			require.ErrorContains(t, err, "/data/initialize")
			require.Equal(t, version, disk.Version(), "a refusal changes nothing")

			w.opts.Seat = nil
			r := w.reopen()
			require.Equal(t, c.standing, r.Epochs.Standing)
			count := w.prefix(r)
			require.Equal(t, c.whole, count == w.acked)
			require.NoError(t, w.store.Finish(r.Marker))
			require.Equal(t, version, disk.Version(), "nor does a start in quarantine, nor its stop")

			require.NoError(t, w.sync())
			for _, path := range files {
				require.True(t, slices.Contains(disk.Files(), path) || slices.Contains(disk.Files(), path+".damaged"), "%s is gone", path)
			}

			disk.PowerCut(nil)
			r = w.reopen()
			require.Equal(t, c.standing, r.Epochs.Standing)
			require.Empty(t, r.Damage)

			disk.PowerCut(nil)
			w.opts.Seat = standalone
			require.ErrorContains(t, w.open(), "quarantined")
			require.NoError(t, vfs.WriteFile(disk, "/data/initialize", nil))
			r = w.reopen()
			require.True(t, r.Initialized)
			require.Equal(t, r.Last().Epoch(), r.Epochs.Current)

			disk.PowerCut(nil)
			r = w.reopen()
			require.False(t, r.Initialized)
			require.Equal(t, zab.Intact, r.Epochs.Standing)
			require.Equal(t, count, w.prefix(r))
		})
	}
}

func TestAmnesiaOutlastsFurtherLoss(t *testing.T) {
	w, disk := newMemWorld(t)
	require.NoError(t, run(w.open, func() error { return w.store.StoreEpochs(zab.Epochs{Standing: zab.Amnesic}) }, w.close))
	remove(t, disk, filesNamed(disk, "log.")...)
	require.Equal(t, zab.Amnesic, w.reopen().Epochs.Standing)
}

func TestFallbackMustReachTheBadSnapshot(t *testing.T) {
	w, disk := newMemWorld(t)
	require.NoError(t, run(w.open, w.newEpoch, w.write, w.write, w.write, w.checkpoint, w.close))
	spoil(t, disk, filesNamed(disk, "snapshot.")...)
	r, err := Inspect(w.opts)
	require.NoError(t, err)
	require.Equal(t, zab.Intact, r.Epochs.Standing, "the whole log is kept until there is a second snapshot")
	require.Equal(t, w.acked, w.prefix(r))
	require.Len(t, r.Damage, 1)

	newest, err := disk.Edit(slices.Max(filesNamed(disk, "log.")))
	require.NoError(t, err)
	require.NoError(t, newest.Truncate(100))
	require.Equal(t, zab.Quarantined, w.reopen().Epochs.Standing)
}

func TestEmptyNewestSegmentDoesNotBlockAStart(t *testing.T) {
	w, disk := newMemWorld(t)
	w.opts.Seat = standalone
	require.NoError(t, run(w.live, w.open, w.write, w.close))
	require.NoError(t, vfs.WriteFile(disk, strings.Replace(snapshot.Path("/log", w.zxid(w.acked)), "snapshot", "log", 1), nil))
	w.requireWhole(disk)
}

func TestOldFilesArePurged(t *testing.T) {
	w, disk := newMemWorld(t)
	require.NoError(t, run(w.open, w.newEpoch))
	for range 10 {
		require.NoError(t, run(w.write, w.write, w.checkpoint))
	}
	require.Len(t, filesNamed(disk, "snapshot."), 2)
	require.Len(t, filesNamed(disk, "log."), 1)
}

func TestBadSnapInstallsNothing(t *testing.T) {
	w, disk := newMemWorld(t)
	require.NoError(t, run(w.open, w.newEpoch, w.write))
	files := disk.Files()
	header, _, _ := w.blocks(w.acked)()
	for reason, c := range map[string]struct {
		zxid  zab.Zxid
		block zab.Block
	}{
		"its header states": {w.zxid(w.acked) + 1, header},
		"before the header": {w.zxid(w.acked) + 1, zab.Block{Key: []byte("n/")}},
		"already reaches":   {w.zxid(w.acked), header},
	} {
		require.NoError(t, w.store.BeginReceive(c.zxid+9, nil))
		require.NoError(t, w.store.BeginReceive(c.zxid, nil))
		_ = w.store.Receive(c.block)
		_, _, err := w.store.Install()
		require.ErrorContains(t, err, reason)
		require.Equal(t, files, disk.Files())
	}
	require.NoError(t, w.write())
}

func TestSecondServerIsRefused(t *testing.T) {
	data, log := t.TempDir(), t.TempDir()
	first, _, err := Open(Options{DataDir: data, LogDir: log})
	require.NoError(t, err)
	for _, o := range []Options{{DataDir: data}, {DataDir: t.TempDir(), LogDir: log}} {
		_, _, err = Open(o)
		require.ErrorIs(t, err, vfs.ErrLocked)
	}
	require.NoError(t, first.Close())

	alias := filepath.Join(t.TempDir(), "alias")
	require.NoError(t, os.Symlink(log, alias))
	second, _, err := Open(Options{DataDir: alias, LogDir: log})
	require.NoError(t, err, "one folder by two names is locked once")
	require.NoError(t, second.Close())
}

func TestApachesFolderIsRefused(t *testing.T) {
	for _, dir := range []string{"/data/version-2", "/log/version-2"} {
		w, disk := newMemWorld(t)
		require.NoError(t, disk.MkdirAll(dir))
		require.NoError(t, vfs.WriteFile(disk, dir+"/log.1", nil))
		require.ErrorContains(t, w.open(), "zkd import")
	}
}

// Each folder is what live left in one version of the formats. None is ever regenerated.
func TestEveryVersionStaysReadable(t *testing.T) {
	w, _ := newMemWorld(t)
	require.NoError(t, w.live())
	for _, version := range []string{"version1", "version2"} {
		r, err := Inspect(Options{DataDir: filepath.Join("testdata", version)})
		require.NoError(t, err)
		require.Empty(t, r.Damage)
		require.Equal(t, w.epochs, r.Epochs)
		require.Equal(t, w.acked, w.prefix(r))
	}
}
