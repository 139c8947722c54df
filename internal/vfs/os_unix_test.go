//go:build unix

package vfs_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/zkd/zkd/internal/vfs"
)

func TestCreateEmptiesAFileThatIsThere(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	require.NoError(t, vfs.WriteFile(vfs.OS{}, path, []byte("left by a crash")))
	require.NoError(t, vfs.WriteFile(vfs.OS{}, path, []byte("new")))
	require.Equal(t, "new", read(t, vfs.OS{}, path), "old bytes outlast Create")
}

// Logs and snapshots hold session passwords.
func TestFilesAndFoldersAreClosedToOthers(t *testing.T) {
	defer unix.Umask(unix.Umask(0))
	dir := filepath.Join(t.TempDir(), "data")
	require.NoError(t, vfs.OS{}.MkdirAll(dir))
	require.NoError(t, vfs.WriteFile(vfs.OS{}, filepath.Join(dir, "f"), nil))
	for path, want := range map[string]os.FileMode{dir: 0o750, filepath.Join(dir, "f"): 0o640} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		require.Equal(t, want, info.Mode().Perm(), "the mode of %s", path)
	}
}
