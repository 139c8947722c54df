//go:build compat

package migrate_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
	"github.com/zkd/zkd/server/internal/apache"
	"github.com/zkd/zkd/server/internal/backup"
	"github.com/zkd/zkd/server/internal/store"
)

// exportCaught returns what an export's target holds before it writes its data, and after.
func exportCaught(t *testing.T, from string) (stages []fs.FS) {
	dir := t.TempDir()
	catch := func() {
		caught := t.TempDir()
		require.NoError(t, os.CopyFS(caught, os.DirFS(dir)))
		stages = append(stages, os.DirFS(caught))
	}
	target := apache.Target(nil, dir)
	fill := target.Fill
	target.Fill = func(s backup.State) error {
		catch()
		defer catch()
		return fill(s)
	}
	_, err := backup.Copy(func() (backup.State, error) { return backup.Read(store.Options{DataDir: from}) }, target)
	require.NoError(t, err)
	return stages
}

func TestApacheRefusesAnUnfinishedExport(t *testing.T) {
	source := procs.Start(t, procs.Options{}).Members[0]
	_, err := source.Connect().Create("/kept", nil, 0, zk.WorldACL(zk.PermAll))
	require.NoError(t, err)
	source.Kill()
	stages := exportCaught(t, source.DataDir)

	for _, voters := range []int{1, 2} {
		for _, logDir := range []bool{false, true} {
			t.Run(fmt.Sprintf("%d voters, dataLogDir %v", voters, logDir), func(t *testing.T) {
				t.Parallel()
				// Neither of these settings may get Apache past the mark.
				e := procs.New(t, procs.Options{
					Program: procs.Apache, Voters: voters,
					Config: []string{"autopurge.purgeInterval=1"}, Flags: []string{"-Dzookeeper.snapshot.trust.empty=true"},
				})
				reason := "invalid magic number"
				if logDir {
					reason = "Snapshot directory has log files"
					for _, m := range e.Members {
						m.Configure("dataLogDir=" + m.DataDir + "-log")
					}
				}
				first := e.Members[0]
				for _, stage := range stages {
					require.NoError(t, os.RemoveAll(filepath.Join(first.DataDir, "version-2")))
					require.NoError(t, os.CopyFS(first.DataDir, stage))
					first.Start()
					process := first.Process()
					require.Error(t, first.WaitExit())
					require.Contains(t, process.Output(), reason)
				}

				for _, m := range e.Members {
					procs.Run(t, procs.Command(t, "export", "--from", source.DataDir, "--to", m.DataDir))
				}
				e.Start()
				found, _, err := first.Connect().Exists("/kept")
				require.NoError(t, err)
				require.True(t, found)
			})
		}
	}
}
