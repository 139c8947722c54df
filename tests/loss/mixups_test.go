package loss

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/server"
)

// The member acknowledges /acked on the bare mount point, which the volume then hides.
func TestVolumeMountedLate(t *testing.T) {
	t.Parallel()
	for name, volume := range map[string]func(*member) *string{
		"dataLogDir": func(m *member) *string { return &m.config.LogDir },
		"dataDir":    func(m *member) *string { return &m.config.DataDir },
	} {
		story(t, name, func(t *testing.T) {
			leader, late, lagging := startThree(t, server.Config{})
			leader.write("/before", 0)
			stop(late)
			dir := *volume(late)
			require.NoError(t, os.Rename(dir, dir+"-unmounted"))
			serve(late)
			late.waitLog("has left quarantine")
			stop(lagging)
			leader.write("/acked", 0)
			stop(late, leader)

			remove(t, dir)
			require.NoError(t, os.Rename(dir+"-unmounted", dir))
			start(late, lagging)
			requireNotServing(late, lagging)
			require.True(t, late.Status().Quarantined)

			start(leader)
			requireWhole(leader, late, lagging)
		})
	}
}

func TestMemberWithoutItsLogOrEpochsHeals(t *testing.T) {
	t.Parallel()
	for name, files := range map[string]func(*member) []string{
		"log":    func(m *member) []string { return glob(m.t, m.config.LogDir, "log.*") },
		"epochs": func(m *member) []string { return glob(m.t, m.config.DataDir, "epochs.*") },
	} {
		story(t, name, func(t *testing.T) {
			leader, bereft, lagging := startThree(t, server.Config{})
			stop(lagging)
			leader.write("/acked", 0)
			stop(bereft, leader)
			remove(t, files(bereft)...)

			start(bereft, lagging)
			requireNotServing(bereft, lagging)
			require.True(t, bereft.Status().Quarantined)

			start(leader)
			requireWhole(leader, bereft, lagging)
		})
	}
}

// copyIn puts a file of another folder in dir, and returns its new path.
func copyIn(t *testing.T, dir, file string) string {
	path := filepath.Join(dir, filepath.Base(file))
	require.NoError(t, os.WriteFile(path, read(t, file), 0o600))
	return path
}

// Each slip returns what the refusal must name.
func TestStartOnFilesThatAreNotItsOwnIsRefused(t *testing.T) {
	t.Parallel()
	for name, slip := range map[string]func(m, other *member) string{
		"another member's folders": func(m, other *member) string {
			m.config.DataDir, m.config.LogDir = other.config.DataDir, other.config.LogDir
			return "myid"
		},
		"another member's log folder": func(m, other *member) string {
			m.config.LogDir = other.config.LogDir
			return other.newestSegment()
		},
		"another member's segment": func(m, other *member) string {
			return copyIn(m.t, m.config.LogDir, other.newestSegment())
		},
		"another member's snapshot": func(m, other *member) string {
			serve(m, other)[0].writeSnapshotsWorth()
			stop(m, other)
			return copyIn(m.t, m.config.DataDir, glob(m.t, other.config.DataDir, "snapshot.*")[0])
		},
		"folders swapped": func(m, _ *member) string {
			m.config.DataDir, m.config.LogDir = m.config.LogDir, m.config.DataDir
			return "swapped"
		},
	} {
		story(t, name, func(t *testing.T) {
			leader, m, other := startThree(t, server.Config{})
			leader.write("/acked", 0)
			stop(m, other, leader)
			cause := slip(m, other)

			before := fingerprint(t, m.folders()...)
			require.ErrorContains(t, m.tryStart(), cause)
			require.Equal(t, before, fingerprint(t, m.folders()...))
			requireWhole(serve(leader, other)...)
		})
	}
}

func TestLogMovedByHandToAFolderOfItsOwn(t *testing.T) {
	t.Parallel()
	for name, voters := range map[string]int{"standalone": 1, "ensemble": 3} {
		story(t, name, func(t *testing.T) {
			all := newEnsemble(t, voters, 0, server.Config{})
			for _, m := range all {
				m.config.LogDir = ""
			}
			serve(all...)[0].write("/acked", 0)
			stop(all...)
			for _, m := range all {
				m.config.LogDir = t.TempDir()
				for _, segment := range glob(t, m.config.DataDir, "log.*") {
					require.NoError(t, os.Rename(segment, filepath.Join(m.config.LogDir, filepath.Base(segment))))
				}
			}
			requireWhole(serve(all...)...)
		})
	}
}

func TestFolderMistypedOnEveryMemberIsUndoneByCorrectingIt(t *testing.T) {
	t.Parallel()
	for name, mistype := range map[string]func(*server.Config){
		"dataLogDir": func(c *server.Config) { c.LogDir += "-typo" },
		"dataDir":    func(c *server.Config) { c.DataDir += "-typo" },
	} {
		for history, snapshot := range map[string]bool{"a log": false, "a snapshot": true} {
			story(t, name+" with "+history, func(t *testing.T) {
				all := serve(newEnsemble(t, 3, 0, server.Config{})...)
				if snapshot {
					all[0].writeSnapshotsWorth()
				}
				all[0].write("/acked", 0)
				stop(all...)

				var proper []server.Config
				var folders []string
				for _, m := range all {
					proper, folders = append(proper, m.config), append(folders, m.folders()...)
					mistype(&m.config)
				}
				before := fingerprint(t, folders...)
				start(all...)
				requireNotServing(all...)
				all[0].waitLog("too few voters are intact")
				stop(all...)
				after := fingerprint(t, folders...)

				for i, m := range all {
					m.config = proper[i]
				}
				requireWhole(serve(all...)...)
				require.Equal(t, before, after)
			})
		}
	}
}
