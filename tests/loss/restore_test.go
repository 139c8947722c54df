package loss

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/backup"
	"github.com/zkd/zkd/internal/store"
	"github.com/zkd/zkd/server"
)

// restoreFrom does what zkd backup and zkd restore do, into folders that are new.
func (m *member) restoreFrom(source *member) {
	m.config.DataDir, m.config.LogDir = m.t.TempDir(), m.t.TempDir()
	from := store.Options{DataDir: source.config.DataDir, LogDir: source.config.LogDir}
	to := store.Options{DataDir: m.config.DataDir, LogDir: m.config.LogDir}
	_, err := backup.Copy(func() (backup.State, error) { return backup.Read(from) }, backup.Member(to))
	require.NoError(m.t, err)
}

// The backup is older than /acked, which the member had acknowledged.
func TestBackupRestoredOnOneMemberCountsInNoQuorum(t *testing.T) {
	t.Parallel()
	underBothAutoCreates(t, func(t *testing.T, base server.Config) {
		leader, restored, lagging := startThree(t, base)
		leader.write("/before", 0)
		restored.restoreFrom(leader) // it runs on in its old folders
		stop(lagging)
		leader.write("/acked", 0)
		stop(restored, leader)

		start(restored, lagging)
		requireNotServing(restored, lagging)
		requireWhole(serve(leader)[0], lagging)
		requireNotServing(restored)
		restored.waitLog("empty")
		require.Contains(t, restored.Status().Waiting, "empty")

		restored.wipe()
		start(restored)
		requireWhole(restored)
	})
}

// One folder is copied for all three, as an operator may do with a restored one.
func TestFolderTakesAnyIDUntilItsFirstStartInAnEnsemble(t *testing.T) {
	t.Parallel()
	for name, restored := range map[string]bool{"restored": true, "standalone": false} {
		story(t, name, func(t *testing.T) {
			source := serve(newEnsemble(t, 1, 0, server.Config{})...)[0]
			source.write("/acked", 0)
			stop(source)
			if original := *source; restored {
				source.restoreFrom(&original)
			}
			all := newEnsemble(t, 3, 0, server.Config{})
			for _, m := range all {
				m.config.DataDir, m.config.LogDir = copyOf(t, source.config.DataDir), copyOf(t, source.config.LogDir)
			}
			requireWhole(serve(all...)...)

			stop(all...)
			all[0].config.ID = 2
			require.ErrorContains(t, all[0].tryStart(), "myid")
		})
	}
}
