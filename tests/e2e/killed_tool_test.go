package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zkd/zkd/internal/procs"
)

// killWhileReading runs a tool with a pipe in place of one file of its source.
// Nobody writes to the pipe, so the tool cannot finish before it is killed.
func killWhileReading(t *testing.T, sourceFile, mark string, args ...string) {
	t.Helper()
	require.NoError(t, os.Rename(sourceFile, sourceFile+"-away"))
	require.NoError(t, syscall.Mkfifo(sourceFile, 0o600))
	tool := procs.Launch(t, args[0], procs.Command(t, args...))
	procs.Until(t, mark, func() bool {
		_, err := os.Stat(mark)
		return err == nil || tool.Exited()
	})
	require.Contains(t, refused(t, procs.Command(t, args...)), "locked")
	tool.Signal(os.Kill)
	require.EqualError(t, tool.Wait(), "signal: killed")
	require.NoError(t, os.Rename(sourceFile+"-away", sourceFile))
}

// One znode goes through backup, export, import and restore, each killed once.
func TestAKilledToolLeavesAFolderThatIsRefusedAndCanBeWrittenAgain(t *testing.T) {
	t.Parallel()
	source := procs.Start(t, procs.Options{}).Members[0]
	create(t, source.Connect(), "/kept", 0)
	source.Kill()
	e, dir := procs.New(t, procs.Options{}), t.TempDir()
	m := e.Members[0]
	m.Configure("dataLogDir=" + m.DataDir + "-log")
	saved, exported, imported := filepath.Join(dir, "saved"), filepath.Join(dir, "exported"), filepath.Join(dir, "imported")
	port := fmt.Sprint(procs.Port(t))
	serve := func(dir string) []string { return []string{"serve", "--data-dir", dir, "--port", port} }

	backup := []string{"backup", "--from", source.DataDir, "--to", saved}
	export := []string{"export", "--from", saved, "--to", exported}
	convert := []string{"import", "--from", exported, "--log-dir", exported, "--to", imported}
	restore := []string{"restore", "--from", imported, "--to", m.DataDir, "--to-log-dir", m.DataDir + "-log"}
	for _, step := range []struct {
		tool, reader     []string
		sourceFile, mark string
	}{
		{backup, serve(saved), source.DataDir + "/epochs.a", saved + "/zkd.unfinished"},
		{export, convert, saved + "/epochs.a", exported + "/version-2/log.0"},
		{convert, serve(imported), exported + "/version-2/currentEpoch", imported + "/zkd.unfinished"},
		{restore, []string{"serve", m.ConfigPath}, imported + "/epochs.a", m.DataDir + "/zkd.unfinished"},
	} {
		killWhileReading(t, step.sourceFile, step.mark, step.tool...)
		require.Contains(t, refused(t, procs.Command(t, step.reader...)), "is incomplete")
		procs.Run(t, procs.Command(t, step.tool...))
	}
	e.Start()
	requireNodes(t, m.Connect(), "/kept")
}
