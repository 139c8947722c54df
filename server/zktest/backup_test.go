package zktest_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/server/internal/store"
	"github.com/zkd/zkd/server/zktest"
)

func TestFromBackup(t *testing.T) {
	t.Parallel()
	dir, nodes := t.TempDir(), zktest.Tree{"/a": "1", "/a/b": "2"}
	old := zktest.Start(t, zktest.Dir(dir))
	old.Seed(nodes)
	source := filepath.Join(dir, "1") // a backup has the form of a member's folder

	e := zktest.Start(t, zktest.Members(3), zktest.FromBackup(source))
	for _, id := range e.IDs() {
		require.Equal(t, nodes, e.DumpMember(id))
	}

	_, err := zktest.Launch(zktest.FromBackup(source), zktest.Dir(dir))
	require.ErrorContains(t, err, "restoring member 1")
	_, err = zktest.Launch(zktest.FromBackup(t.TempDir()))
	require.ErrorContains(t, err, "reading the backup")
}

func TestFromBackupIntoAnUnfinishedFolder(t *testing.T) {
	t.Parallel()
	source, dir, nodes := t.TempDir(), t.TempDir(), zktest.Tree{"/a": "1"}
	zktest.Start(t, zktest.Dir(source)).Seed(nodes)
	require.NoError(t, os.Mkdir(filepath.Join(dir, "2"), 0o700))
	for _, name := range []string{store.UnfinishedFile, "snapshot.0000000100000009"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "2", name), nil, 0o600))
	}

	_, err := zktest.Launch(zktest.Members(3), zktest.Dir(dir), zktest.FromBackup(t.TempDir()))
	require.ErrorContains(t, err, "reading the backup")
	require.NoFileExists(t, filepath.Join(dir, "1", store.UnfinishedFile))
	require.FileExists(t, filepath.Join(dir, "2", store.UnfinishedFile))

	e := zktest.Start(t, zktest.Members(3), zktest.Dir(dir), zktest.FromBackup(filepath.Join(source, "1")))
	require.Equal(t, nodes, e.DumpMember(2))
}
