package durability

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/vfs"
	"github.com/zkd/zkd/snapshot"
)

// bbolt reads through a memory map, where a page that the disk cannot deliver
// is a SIGBUS and no error. So is a page past the end of the file.
func TestAnUnreadablePageOfASnapshotIsAnError(t *testing.T) {
	disk, dir := vfs.NoSync(vfs.OS{}), t.TempDir()
	w, err := snapshot.Create(disk, dir, snapshot.Header{Zxid: firstZxid})
	require.NoError(t, err)
	for i := range 8 {
		require.NoError(t, w.Add(snapshot.Block{Key: fmt.Append(nil, i), Data: make([]byte, 64<<10)}))
	}
	_, err = w.Commit()
	require.NoError(t, err)
	r, err := snapshot.Open(disk, dir, firstZxid)
	require.NoError(t, err)
	defer r.Close()

	path := snapshot.Path(dir, firstZxid)
	require.NoError(t, os.Truncate(path, 64<<10))
	require.NotPanics(t, func() {
		for more := true; more; {
			_, more, err = r.Next()
		}
	})
	require.ErrorContains(t, err, path)
}
