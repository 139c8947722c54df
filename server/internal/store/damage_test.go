package store

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/internal/zab"
)

// TestDamageToEveryRealFile flips bytes in each file, ruins its sectors, cuts it short and removes it.
func TestDamageToEveryRealFile(t *testing.T) {
	pristine := t.TempDir()
	w := newWorld(t, Options{DataDir: pristine, NoSync: true})
	require.NoError(t, w.live())
	files, err := os.ReadDir(pristine)
	require.NoError(t, err)

	refusals := 0
	for _, file := range files {
		name := file.Name()
		whole, err := os.ReadFile(filepath.Join(pristine, name))
		require.NoError(t, err)
		t.Run(name, func(t *testing.T) {
			w.t = t
			try := func(data []byte) {
				w.opts.DataDir = t.TempDir()
				require.NoError(t, os.CopyFS(w.opts.DataDir, os.DirFS(pristine)))
				path := filepath.Join(w.opts.DataDir, name)
				require.NoError(t, os.Remove(path))
				if data != nil {
					require.NoError(t, os.WriteFile(path, data, 0o600))
				}
				if w.requireRecoveryOrRefusal(name) {
					require.True(t, strings.HasPrefix(name, "log."), "other files have a fallback")
					refusals++
				}
			}
			try(nil)
			for _, size := range []int{512, 4096} {
				last := (len(bytes.TrimRight(whole, "\x00")) - 1) / size * size
				try(withSector(whole, last, size, 0))
				try(withSector(whole, last, size, 0xa5))
			}
			for at := 0; at < len(whole); at += 1 + len(whole)/12 {
				try(whole[:at])
				for _, at := range []int{at, len(whole) - 1 - at%61%len(whole)} {
					flipped := slices.Clone(whole)
					flipped[at] ^= 0x10
					try(flipped)
				}
			}
		})
	}
	require.Positive(t, refusals)
}

func (w *world) requireRecoveryOrRefusal(name string) (refused bool) {
	sole := w.opts
	sole.Seat = standalone
	_, refusal := Inspect(sole)
	r := w.reopen()
	require.NoError(w.t, w.close())
	count := w.prefix(r)
	if refusal != nil {
		require.ErrorContains(w.t, refusal, name)
		require.ErrorContains(w.t, refusal, OverrideFile)
		require.Equal(w.t, zab.Quarantined, r.Epochs.Standing)
		return true
	}
	r.Epochs.Frayed = false // the harm may lie behind the last entry
	require.Equal(w.t, w.epochs, r.Epochs)
	require.Equal(w.t, w.acked, count)
	return false
}

func withSector(data []byte, at, size int, fill byte) []byte {
	data = slices.Clone(data)
	copy(data[at:], bytes.Repeat([]byte{fill}, size))
	return data
}

// After a crash nothing says how far the log reached. Whatever its last sectors
// took with them, the member must know that it may have held more.
func TestLostSectorsAfterACrashAreNeverTakenForTheEnd(t *testing.T) {
	const path = "/log/log.0000000000000000"
	w, disk := newMemWorld(t)
	w.opts.SegmentBytes = 1 << 20
	require.NoError(t, run(w.open, w.newEpoch, w.write, w.write, w.write, w.write))
	whole, err := vfs.ReadFile(disk, path)
	require.NoError(t, err)
	for at := 64; at < len(bytes.TrimRight(whole, "\x00")); at++ {
		for _, harmed := range [][]byte{whole[:at], withSector(whole, at, len(whole), 0), withSector(whole, at, len(whole), 0xa5)} {
			require.NoError(t, vfs.WriteFile(disk, path, harmed))
			r, err := InspectLog(w.opts)
			require.NoError(t, err)
			require.True(t, r.Epochs.Frayed || r.Last() == w.zxid(w.acked), "from offset %d", at)
		}
	}

	disk.Crash()
	require.NoError(t, vfs.WriteFile(disk, path, withSector(whole, 256, len(whole), 0)))
	require.NoError(t, w.open())
	disk.PowerCut(nil)
	require.True(t, w.reopen().Epochs.Frayed, "the doubt outlasts the cut")
}

func TestNoFlippedByteGoesUnseen(t *testing.T) {
	w, disk := newMemWorld(t)
	require.NoError(t, run(w.open, w.newEpoch, w.write, w.write, w.write, w.checkpoint, w.write, w.close, w.open))
	want, err := Inspect(w.opts)
	require.NoError(t, err)
	digest := w.replay(want.Tree, want.Entries).Digest()
	for _, path := range disk.Files() {
		for at := int64(0); disk.Flip(path, at) == nil; at++ {
			r, err := Inspect(w.opts)
			require.NoError(t, err)
			if r.Epochs.Standing != zab.Quarantined {
				r.Epochs.Frayed = false
				require.Equal(t, want.Epochs, r.Epochs, "%s at %d", path, at)
				require.Equal(t, digest, w.replay(r.Tree, r.Entries).Digest(), "%s at %d", path, at)
			}
			require.NoError(t, disk.Flip(path, at))
		}
	}
}
